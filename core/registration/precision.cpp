#include "core/registration/precision.h"

#include <algorithm>

#include "core/image_ops.h"
#include "core/registration/spline_fit.h"
#include "core/stages/evidence_stages.h"
#include "core/tune.h"

namespace volmatch {
namespace {

/// The spline's nodes are on this pyramid level, but its displacements, like the evidence, count nodes of level 1.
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
  explicit Comparison(const ImagePair& pair)
      : pair_(pair), fixed_(smooth(copy(pair.fixed[0].image), tune("x_pre", 1))) {}

  void set_warped(Floats warped) {
    warped_ = smooth(std::move(warped), tune("x_pre", 1));
    moments_ = halve(make_image<CellMoments>(pair_.executor(), nodes(), CellMoments::kChannels, fixed_, warped_));
  }

  /// Whether what a local gain and offset leave unexplained is noise. Noise is small beside the structure, and as
  /// large in quiet places as at edges; differences in anatomy or contrast gather at the edges.
  bool differ_by_noise_alone() const {
    const Floats windows = halve(moments_);
    const std::vector<float> values = windows.download();
    const FloatsIn moments{values.data(), windows.size()};
    std::vector<WeightedValue> shares, residuals;
    for (std::int64_t index = 0; index < count(moments.size); ++index) {
      const LocalStatistics local(moments, voxel_at(index, moments.size));
      if (local.known < 4 || lesser(local.fixed_variance, local.warped_variance) < 1e-6F) continue;
      const float share = 1 - squared(local.covariance) / (local.fixed_variance * local.warped_variance);
      shares.push_back({share, local.fixed_variance});
      residuals.push_back({share * local.fixed_variance, local.fixed_variance});
    }
    if (shares.empty()) return false;
    const float unexplained = sort_and_find_median(shares);
    const float at_edges = sort_and_find_median(residuals);
    const float in_quiet = residuals[residuals.size() / 4].value;
    TRACE("unexpl %.4f ratio %.2f\n", unexplained, at_edges / in_quiet);
    return unexplained < tune("x_clean", 0.002) || (unexplained < 0.15F && at_edges < tune("x_ratio", 2.3) * in_quiet);
  }

  template <bool Unbiased>
  Floats evidence() const {
    Executor& executor = pair_.executor();
    // A wide window, so that gain and offset do not absorb the shift.
    const Floats moments = redouble(smooth(copy(moments_), tune("x_window", 2)), nodes());
    const float floor = tune("x_floor", 0.01);
    return make_image<IntensityEvidence<Unbiased>>(executor, nodes(), Evidence::kChannels, fixed_, warped_, moments,
                                                   floor * pair_.fixed[0].contrast, floor * pair_.moving[0].contrast,
                                                   1.0F, tune("x_mismatch", 0.02),
                                                   Floats::zeros(executor, nodes(), Evidence::kChannels));
  }

 private:
  Int3 nodes() const { return halved(fixed_.size()); }

  const ImagePair& pair_;
  Floats fixed_, warped_, moments_;
};

}  // namespace

void refine_precisely(const ImagePair& pair, float smoothness, Deformation& deformation) {
  (void)smoothness;
  Comparison comparison(pair);
  comparison.set_warped(pair.warp(deformation, 0));
  if (!comparison.differ_by_noise_alone()) return;
  const Grid grid = pair.fixed.grid(kSplineLevel);
  Floats spline = halve(deformation.field.nodes);
  {
    const SplineFitter fitter(pool_evidence(comparison.evidence<false>()), grid);
    spline = fitter.fit(spline, fitter.most_steps() - tune("x_first", 9));
  }
  const Floats coefficients = spline_coefficients(pair.moving[0].image);
  const Int3 nodes = deformation.field.nodes.size();
  int steps = 0;
  for (int round = 0; round < tune("x_rounds", 3); ++round) {
    comparison.set_warped(pair.warp_cubic({deformation.linear, {redouble(spline, nodes), 1}}, coefficients));
    const SplineFitter fitter(pool_evidence(comparison.evidence<false>()), grid);
    if (round < tune("x_cv", 1))
      steps = fitter.best_step_count(pool_evidence(comparison.evidence<true>()), spline) + tune("x_extra", 0);
    spline = fitter.fit(spline, lesser(steps, fitter.most_steps()));
  }
  deformation.field.nodes = redouble(spline, nodes);
}

Affine refine_linear_precisely(const ImagePair& pair, Model model, Affine linear) {
  Comparison comparison(pair);
  const Floats coefficients = spline_coefficients(pair.moving[0].image);
  for (int round = 0; round < 4; ++round) {
    comparison.set_warped(pair.warp_cubic({linear}, coefficients));
    if (round == 0 && !comparison.differ_by_noise_alone()) break;
    linear = linear * fit_to_evidence(comparison.evidence<false>(), pair.fixed.grid(1), model);
  }
  return linear;
}

}  // namespace volmatch
