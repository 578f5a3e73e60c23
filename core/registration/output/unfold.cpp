#include "core/registration/output/unfold.h"

#include "core/compute/filters.h"
#include "core/registration/output/fold_stages.h"

namespace volmatch {

void unfold(Floats& field, float least_allowed) {
  constexpr int kGentleRounds = 60, kSmoothingRounds = 200, kMostRounds = 400;
  Executor& executor = field.executor();
  const Int3 size = field.size();
  for (int round = 0; round < kMostRounds; ++round) {
    Floats marks = make_image<MarkFolds>(executor, size, 1, field, least_allowed);
    if (round % 2 == 0 && sum_channels(marks)[0] == 0) return;
    // A knot that holds out is smoothed, ever more widely. In the end the whole field shrinks, which cannot fail.
    if (round < kGentleRounds || round % 4 != 0) {
      field = make_image<OpenFolds>(executor, size, 3, field, marks, least_allowed + 0.05F);
    } else if (round < kSmoothingRounds) {
      marks = smooth(std::move(marks), round / kGentleRounds);
      for (int sweep = 0; sweep < round / 16; ++sweep) field = make_image<EaseFolds>(executor, size, 3, field, marks);
    } else {
      field = smooth(combine(field, 0.9F, field, 0), 1);
    }
  }
}

}  // namespace volmatch
