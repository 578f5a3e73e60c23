#include "core/registration/output/unfold.h"

#include "core/compute/filters.h"
#include "core/registration/output/fold_stages.h"

namespace volmatch {

void ease(Floats& field, Floats marks, int reach, int sweeps) {
  for (int pass = 0; pass < reach; ++pass) marks = widen(marks);
  for (int sweep = 0; sweep < sweeps; ++sweep)
    field = make_image<EaseFolds>(field.executor(), field.size(), 3, field, marks);
}

void unfold(const Tiler& tiler, Floats& field, float least_allowed) {
  constexpr int kGentleRounds = 60, kMostRounds = 400;
  const Int3 size = field.size();
  Floats marks = make_image<MarkFolds>(tiler.store(), size, 1, field, least_allowed);
  if (sum_channels(marks)[0] == 0) return;
  Executor& executor = tiler.place_for(36 * count(size));
  field = Tiler::move_to(executor, field);
  marks = Tiler::move_to(executor, marks);
  for (int round = 0; round < kMostRounds; ++round) {
    if (round < kGentleRounds || round % 4 != 0) {
      field = make_image<OpenFolds>(executor, size, 3, field, marks, least_allowed + 0.05F);
    } else {
      // A knot that holds out is smoothed, ever more widely.
      ease(field, std::move(marks), 1 + (round - kGentleRounds) / 24, round / 16);
    }
    marks = make_image<MarkFolds>(executor, size, 1, field, least_allowed);
    if (round % 2 == 1 && sum_channels(marks)[0] == 0) break;
  }
  field = Tiler::move_to(tiler.store(), field);
}

}  // namespace volmatch
