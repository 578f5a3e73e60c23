#include "core/registration/precision/precision.h"

#include <algorithm>

#include "core/compute/filter_stages.h"
#include "core/compute/filters.h"
#include "core/registration/precision/spline_fit.h"
#include "core/registration/refine/data_term_stages.h"
#include "core/registration/refine/linear_fit.h"
#include "core/value_statistics.h"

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

/// Two levels above the images, in the store.
struct Comparison {
  Floats moments, equations;
  Floats unbiased;  ///< Equations without the curvature that noise adds, if they were asked for.
};

/// Compares intensities, after a light smoothing that keeps noise out of the gradients.
void compare_tile(const ImagePair& pair, PairTile& tile, Floats warped, bool with_unbiased, Comparison& whole) {
  Executor& executor = pair.device();
  const Tuning& tuning = pair.tuning;
  const int level = tile.level();
  const Int3 nodes = halved(tile.box.size);
  const auto keep = [&](Floats& array, const Floats& values) {
    pair.tiler().keep_core(array, pair.fixed.size(level + 2), values, tile.coarser(2));
  };
  warped = smooth(std::move(warped), 1);
  const Floats fixed = smooth(tile.fixed(), 1);
  const Floats moments = halve(make_image<CellMoments>(executor, nodes, CellMoments::kChannels, fixed, warped));
  keep(whole.moments, moments);
  // A wide window, so that gain and offset do not absorb the shift.
  const Floats wide = redouble(smooth(moments, 2), nodes);
  const Floats none = Floats::zeros(executor, nodes, NormalEquations::kChannels);
  const auto equations = [&]<bool Unbiased>(std::bool_constant<Unbiased>) {
    return pool_equations(make_image<IntensityTerm<Unbiased>>(
        executor, nodes, NormalEquations::kChannels, fixed, warped, wide,
        tuning.precise_noise_floor * pair.fixed.contrast(level),
        tuning.precise_noise_floor * pair.moving.contrast(level), 1.0F, tuning.precise_least_mismatch, none));
  };
  keep(whole.equations, equations(std::false_type{}));
  if (with_unbiased) keep(whole.unbiased, equations(std::true_type{}));
}

/// Whether what a local gain and offset leave unexplained is noise: small beside the structure, and as large in quiet
/// places as at edges.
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

}  // namespace

int refine_precisely(const ImagePair& pair, float smoothness, Deformation& deformation) {
  const Tuning& tuning = pair.tuning;
  const Tiler& tiler = pair.tiler();
  Floats& field = deformation.field.nodes;
  TilePass pass(pair, 0, kPrecisionShape, deformation.linear);
  Comparison comparison;
  pass.run(deformation, [&](PairTile& tile) { compare_tile(pair, tile, tile.warp(), false, comparison); });
  if (!differ_by_noise_alone(comparison, tuning)) return 0;
  const Floats first_moments = smooth(comparison.moments, 1);

  const Grid grid = pair.fixed.grid(kSplineLevel);
  Executor& fitting = tiler.place_for(SplineFitter::kBytesPerNode * grid.voxels());
  const auto for_fit = [&](const Floats& stored) { return Tiler::move_to(fitting, stored); };
  // The field has followed the noise of all voxels. A stiff fit sheds that, so that some can be held out.
  Floats spline = halve(field);
  int iterations = 0;
  for (int round = 0;; ++round) {
    {
      const SplineFitter fitter(for_fit(comparison.equations), grid, tuning);
      if (round == 1) {
        const int fewer = tuning.held_out_excess + int(std::lround(3 * std::log2(smoothness)));
        iterations = clamped(fitter.best_iterations(for_fit(comparison.unbiased), for_fit(spline)) - fewer,
                             tuning.spline_iterations / 2, fitter.most_iterations());
      }
      const int stiff = fitter.most_iterations() - tuning.spline_iterations * 3 / 2;
      spline = Tiler::move_to(tiler.store(), fitter.fit(for_fit(spline), round == 0 ? stiff : iterations));
    }
    if (round == tuning.precision_rounds) break;
    const auto spread = [&](const Box& box) {
      return upsample_box(
          box, field.size(), [&](const Box& coarse) { return tiler.fetch(spline, coarse); }, spread_spline);
    };
    comparison.unbiased = {};
    pass.run(deformation.linear, spread,
             [&](PairTile& tile) { compare_tile(pair, tile, tile.warp_cubic(), round == 0, comparison); });
  }

  // No spline follows a crack or a slip. There the first field stays.
  Executor& store = tiler.store();
  const Floats worse =
      make_image<MarkWorseFit>(store, grid.size, 1, first_moments, smooth(comparison.moments, 1), tuning.worse_fit);
  Floats blended = spread_spline(spline, field.size());
  store.run(blended.all_slices(), Blend{blended, field, redouble(worse, field.size()), blended});
  field = std::move(blended);
  return iterations;
}

bool refine_linear_precisely(const ImagePair& pair, int level, Model model, Affine& linear) {
  TilePass pass(pair, level, kPrecisionShape, linear);
  for (int round = 0; round < pair.tuning.precise_linear_iterations; ++round) {
    Comparison comparison;
    pass.run({linear}, [&](PairTile& tile) { compare_tile(pair, tile, tile.warp_cubic(), false, comparison); });
    if (round == 0 && !differ_by_noise_alone(comparison, pair.tuning)) return false;
    linear = linear * fit_linear(comparison.equations, pair.fixed.grid(level + 1), 1, model);
  }
  return true;
}

}  // namespace volmatch
