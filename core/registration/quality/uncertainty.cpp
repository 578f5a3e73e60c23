#include "core/registration/quality/uncertainty.h"

#include "core/compute/filters.h"
#include "core/registration/quality/uncertainty_stages.h"

namespace volmatch {

Floats predict_error(const Floats& differences, const Floats& variance, const Floats& field, double spacing,
                     const Tuning& tuning) {
  Executor& store = differences.executor();
  const Int3 size = differences.size();
  Floats errors =
      make_image<ErrorFromSimilarity>(store, size, 1, upsample(smooth(halve(differences), 2), size),
                                      float(spacing) * tuning.error_at_half_similarity, tuning.least_similarity);
  if (!variance) return errors;
  return make_image<ErrorFromVariance>(store, size, 1, variance, field, errors, tuning.bend_error, 2 * float(spacing));
}

double typical_error(const Floats& errors, const Floats& differences) { return weighted_mean(errors, differences, 1); }

}  // namespace volmatch
