#include "core/registration/precision/precision.h"

#include "core/compute/filter_stages.h"
#include "core/registration/precision/choice_stages.h"
#include "core/registration/precision/comparison.h"
#include "core/registration/precision/spline_fit.h"
#include "core/registration/refine/linear_fit.h"

namespace volmatch {

bool refine_precisely(const ImagePair& pair, float smoothness, bool is_strained, Deformation& deformation) {
  const Tuning& tuning = pair.tuning;
  Floats& field = deformation.field.nodes;
  TilePass pass(pair, 0, kPrecisionShape, deformation.linear);
  Comparison comparison;
  pass.run(deformation, [&](PairTile& tile) { compare_tile(pair, tile, tile.warp(), comparison); });
  if (!is_strained && !differ_by_noise_alone(comparison, tuning)) return false;

  // The spline's nodes are on level 2, but its displacements, like the equations, count nodes of level 1.
  const Grid grid = pair.fixed.grid(2);
  Executor& store = pair.tiler().store();
  Executor& fitting = pair.tiler().place_for(SplineFitter::kBytesPerNode * grid.voxels());
  const auto fitter = [&] { return SplineFitter(Tiler::move_to(fitting, comparison.equations), grid, tuning); };
  const auto spread = [&](const Floats& spline) { return spread_spline(Tiler::move_to(store, spline), field.size()); };
  const auto compare = [&](PairTile& tile) { compare_tile(pair, tile, tile.warp_cubic(), comparison); };
  const Floats moments = smooth(comparison.moments, 1), refined = halve(field);
  const auto voxels_from_refined = [&](const Floats& spline) {
    const std::vector<double> sums =
        sum_channels(make_image<WeighDistance>(store, grid.size, 2, moments, refined, Tiler::move_to(store, spline)));
    return sums[0] > 0 ? 2 * sums[1] / sums[0] : 1;
  };

  // The refined field has followed the noise. A first, stiff fit sheds that, so that it can be measured.
  Floats spline = fitter().refit(Tiler::move_to(fitting, refined), tuning.first_spline_level, 0);
  if (voxels_from_refined(spline) > 1.5 * tuning.most_precision_move) return false;
  for (int round = 0; round < tuning.refit_rounds; ++round) {
    pass.run({deformation.linear, {spread(spline)}}, compare);
    // Motion that is still unfitted passes for noise, so that is measured anew in each round.
    const SplineFitter next = fitter();
    spline = next.refit(spline, 0, smoothness * next.measure_noise());
  }
  const double moved = voxels_from_refined(spline);
  if (!(moved <= tuning.most_precision_move)) return false;

  {
    // No spline follows a crack or a slip. There the refined field stays.
    Floats blended = spread(spline);
    const Floats jumps = make_image<MarkJumps>(store, field.size(), 1, moments, field, blended,
                                               pair.fixed.subject_contrast(0) * tuning.jump_structure,
                                               greater(float(tuning.jump_distance * moved), tuning.least_jump) / 2);
    store.run(blended.all_slices(), Blend{blended, field, smooth(widen(jumps), 1), blended});
    field = std::move(blended);
  }
  pass.run(deformation, compare);
  const Floats correction = [&, last = fitter()] { return last.correction(smoothness * last.measure_noise()); }();
  field = combine(field, 1, spread(correction), 1);
  return true;
}

bool refine_linear_precisely(const ImagePair& pair, int level, Model model, Affine& linear) {
  TilePass pass(pair, level, kPrecisionShape, linear);
  for (int round = 0; round < pair.tuning.precise_linear_iterations; ++round) {
    Comparison comparison;
    pass.run({linear}, [&](PairTile& tile) { compare_tile(pair, tile, tile.warp_cubic(), comparison); });
    if (round == 0 && !differ_by_noise_alone(comparison, pair.tuning)) return false;
    linear = linear * fit_linear(comparison.equations, pair.fixed.grid(level + 1), 1, model);
  }
  return true;
}

}  // namespace volmatch
