#include "core/registration/unfold.h"

#include "core/image_ops.h"
#include "core/stages/field_stages.h"
#include "core/tune.h"

namespace volmatch {

void unfold(Floats& field, float least_allowed) {
  Executor& executor = field.executor();
  for (int round = 0;; ++round) {
    Floats marks = make_image<MarkFolds>(executor, field.size(), 1, field, least_allowed);
    TRACE("%.0f ", sum_channels(marks)[0]);
    if (sum_channels(marks)[0] == 0) return;
    // A fold that holds out gets a wider repair, and in the end a smaller field, which cannot fail.
    marks = smooth(std::move(marks), lesser(round / 4, 8));
    for (int sweep = 0; sweep <= lesser(round, 16); ++sweep)
      field = make_image<EaseFolds>(executor, field.size(), 3, field, marks);
    if (round >= 64) field = combine(field, 0.95F, field, 0);
  }
}

}  // namespace volmatch
