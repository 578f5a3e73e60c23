#include "core/registration/precision/comparison.h"

#include <algorithm>

#include "core/compute/filters.h"
#include "core/registration/refine/data_term_stages.h"
#include "core/registration/refine/linear_fit.h"
#include "core/value_statistics.h"

namespace volmatch {
namespace {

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

}  // namespace

void compare_tile(const ImagePair& pair, PairTile& tile, Floats warped, Comparison& whole) {
  Executor& executor = pair.device();
  const Tuning& tuning = pair.tuning;
  const int level = tile.level();
  const Int3 nodes = halved(tile.box.size);
  const auto keep = [&](Floats& array, const Floats& values) {
    pair.tiler().keep_core(array, pair.fixed.size(level + 2), values, tile.coarser(2));
  };
  // A light smoothing keeps noise out of the gradients.
  warped = smooth(std::move(warped), 1);
  const Floats fixed = smooth(tile.fixed(), 1);
  const Floats moments = halve(make_image<CellMoments>(executor, nodes, CellMoments::kChannels, fixed, warped));
  keep(whole.moments, moments);
  // A wide window, so that gain and offset do not absorb the shift.
  const Floats wide = redouble(smooth(moments, 2), nodes);
  const Floats none = Floats::zeros(executor, nodes, NormalEquations::kChannels);
  keep(whole.equations,
       pool_equations(make_image<IntensityTerm>(executor, nodes, NormalEquations::kChannels, fixed, warped, wide,
                                                tuning.precise_noise_floor * pair.fixed.subject_contrast(level),
                                                tuning.precise_noise_floor * pair.moving.subject_contrast(level), 1.0F,
                                                tuning.precise_least_mismatch, none)));
}

bool differ_by_noise_alone(const Comparison& comparison, const Tuning& tuning) {
  const Floats windows = halve(comparison.moments);
  const std::vector<float> values = windows.download();
  const FloatsIn moments{values.data(), windows.size()};
  std::vector<WeightedValue> shares, residuals;
  for (int index = 0; index < lesser<std::int64_t>(count(moments.size), 4096); ++index) {
    const LocalStatistics local(moments, scattered_voxel(index, moments.size));
    if (local.known < 4 || lesser(local.fixed_variance, local.warped_variance) < 1e-6F) continue;
    shares.push_back({local.residual() / local.fixed_variance, local.fixed_variance});
    residuals.push_back({local.residual(), local.fixed_variance});
  }
  if (shares.empty()) return false;
  const float unexplained = sort_and_find_median(shares);
  const float at_edges = sort_and_find_median(residuals);
  const float in_quiet = residuals[residuals.size() / 4].value;
  const bool edges_fit = unexplained * (at_edges - in_quiet) <= tuning.negligible_excess * at_edges;
  return unexplained < tuning.most_unexplained && (edges_fit || at_edges < tuning.most_edge_excess * in_quiet);
}

}  // namespace volmatch
