#include "core/registration/precision/precision.h"

#include <algorithm>

#include "core/compute/filter_stages.h"
#include "core/compute/filters.h"
#include "core/registration/precision/spline_fit.h"
#include "core/registration/refine/data_term_stages.h"

namespace volmatch {
namespace {

/// The spline's nodes are on this pyramid level, but its displacements, like the equations, count nodes of level 1.
constexpr int kSplineLevel = 2;

struct WeightedValue {
  float value, weight;
};

float sort_and_find_median(std::vector<WeightedValue>& values) {
  std::ranges::stable_sort(values, {}, &WeightedValue::value);
  double balance = 0;
  for (const WeightedValue& entry : values) balance += entry.weight;
  for (const WeightedValue& entry : values) {
    balance -= 2 * entry.weight;
    if (balance <= 0) return entry.value;
  }
  return values.back().value;
}

/// Compares intensities, after a light smoothing that keeps noise out of the gradients.
class Comparison {
 public:
  explicit Comparison(const ImagePair& pair) : pair_(pair), fixed_(smooth(pair.fixed[0].image, 1)) {}

  void set_warped(Floats warped) {
    warped_ = {};
    warped_ = smooth(std::move(warped), 1);
    moments_ = halve(make_image<CellMoments>(pair_.executor(), nodes(), CellMoments::kChannels, fixed_, warped_));
  }

  /// On the spline's grid.
  Floats moments(int smoothing) const { return smooth(moments_, smoothing); }

  /// Whether what a local gain and offset leave unexplained is noise. Noise is small beside the structure, and as
  /// large in quiet places as at edges (1 to 1.5 times); differences in anatomy gather at the edges (3 to 10 times).
  bool differ_by_noise_alone() const {
    const Floats windows = halve(moments_);
    const std::vector<float> values = windows.download();
    const FloatsIn moments{values.data(), windows.size()};
    std::vector<WeightedValue> shares, residuals;
    // Some thousands of windows are enough, and a prime stride visits all columns.
    const int stride = count(moments.size) > 20'000 ? 13 : 1;
    for (std::int64_t index = 0; index < count(moments.size); index += stride) {
      const LocalStatistics local(moments, voxel_at(index, moments.size));
      if (local.known < 4 || lesser(local.fixed_variance, local.warped_variance) < 1e-6F) continue;
      shares.push_back({local.residual() / local.fixed_variance, local.fixed_variance});
      residuals.push_back({local.residual(), local.fixed_variance});
    }
    if (shares.empty()) return false;
    const float unexplained = sort_and_find_median(shares);
    const float at_edges = sort_and_find_median(residuals);
    const float in_quiet = residuals[residuals.size() / 4].value;
    // With little noise, the first field's own error stands out at the edges, but it is small.
    const bool edges_fit = unexplained * (at_edges - in_quiet) <= 0.003F * at_edges;
    return unexplained < 0.15F && (edges_fit || at_edges < 2.3F * in_quiet);
  }

  template <bool Unbiased>
  Floats equations() const {
    constexpr float kNoiseFloor = 0.01F, kLeastMismatch = 0.02F;
    Executor& executor = pair_.executor();
    // A wide window, so that gain and offset do not absorb the shift.
    const Floats wide = redouble(moments(2), nodes());
    return make_image<IntensityTerm<Unbiased>>(executor, nodes(), NormalEquations::kChannels, fixed_, warped_, wide,
                                               kNoiseFloor * pair_.fixed[0].contrast,
                                               kNoiseFloor * pair_.moving[0].contrast, 1.0F, kLeastMismatch,
                                               Floats::zeros(executor, nodes(), NormalEquations::kChannels));
  }

 private:
  Int3 nodes() const { return halved(fixed_.size()); }

  const ImagePair& pair_;
  Floats fixed_, warped_, moments_;
};

}  // namespace

void refine_precisely(const ImagePair& pair, float smoothness, Deformation& deformation) {
  Executor& executor = pair.executor();
  Floats& field = deformation.field.nodes;
  Comparison comparison(pair);
  comparison.set_warped(pair.warp(deformation, 0));
  if (!comparison.differ_by_noise_alone()) return;
  const Floats first_moments = comparison.moments(1);
  const auto make_fitter = [&] {
    return SplineFitter(pool_equations(comparison.equations<false>()), pair.fixed.grid(kSplineLevel));
  };

  // The field has followed the noise of all voxels. A stiff fit sheds that, so that some can be held out.
  Floats spline = halve(field);
  {
    const SplineFitter fitter = make_fitter();
    spline = fitter.fit(spline, fitter.most_steps() - SplineFitter::kStepsPerSpacing * 3 / 2);
  }
  const Floats coefficients = spline_coefficients(pair.moving[0].image);
  int steps = 0;
  for (int round = 0; round < 3; ++round) {
    comparison.set_warped(
        pair.warp_cubic({deformation.linear, {spread_spline(spline, field.size()), 1}}, coefficients));
    const SplineFitter fitter = make_fitter();
    if (round == 0) {
      // Smoothing ties neighbouring cells' noise together, so holding out favours a few steps too many.
      const int fewer = 2 + int(std::lround(3 * std::log2(smoothness)));
      steps = fitter.best_step_count(pool_equations(comparison.equations<true>()), spline) - fewer;
      steps = clamped(steps, SplineFitter::kStepsPerSpacing / 2, fitter.most_steps());
    }
    spline = fitter.fit(spline, steps);
  }

  // No spline follows a crack or a slip. There the first field stays.
  const Floats worse = make_image<MarkWorseFit>(executor, spline.size(), 1, first_moments, comparison.moments(1));
  const Floats share = redouble(worse, field.size()), smooth_field = spread_spline(spline, field.size());
  Floats blended(executor, field.size(), 3);
  executor.run(blended.all_slices(), Blend{smooth_field, field, share, blended});
  field = std::move(blended);
}

Affine refine_linear_precisely(const ImagePair& pair, Model model, Affine linear) {
  Comparison comparison(pair);
  const Floats coefficients = spline_coefficients(pair.moving[0].image);
  for (int round = 0; round < 4; ++round) {
    comparison.set_warped(pair.warp_cubic({linear}, coefficients));
    if (round == 0 && !comparison.differ_by_noise_alone()) break;
    linear = linear * fit_linear(comparison.equations<false>(), pair.fixed.grid(1), model);
  }
  return linear;
}

}  // namespace volmatch
