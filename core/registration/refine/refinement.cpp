#include "core/registration/refine/refinement.h"

#include "core/compute/filters.h"
#include "core/registration/refine/data_terms.h"
#include "core/registration/refine/solver.h"
#include "core/registration/refine/solver_stages.h"

namespace volmatch {
namespace {

Floats roughness_of(const Floats& field) {
  return make_image<MeasureRoughness>(field.executor(), field.size(), 1, field);
}

void iterate(const ImagePair& pair, PairTile& tile, const Stiffness& stiffness, float smoothness,
             const Progress& progress) {
  Executor& executor = pair.device();
  const Tuning& tuning = pair.tuning;
  Floats& field = tile.nodes;
  Floats previous = field.shared();
  const int iterations = tile.level() > 0 ? tuning.coarse_iterations : tuning.iterations;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    Floats equations = linearise(pair, tile).equations;
    equations = smooth(std::move(equations), 1);
    const Floats rough = high_frequencies(field, tuning);
    const Floats bonds = make_image<NodeStiffness>(
        executor, field.size(), 1, field, smoothness * tuning.diffusion_weight,
        smoothness * tuning.total_variation_weight, tuning.small_strain, tuning.crushed_determinant, tuning.hardening,
        smooth(roughness_of(rough), tuning.roughness_smoothing), tuning.yield_strain, stiffness.where_rough,
        stiffness.most);
    const Floats update = smooth(solve_update(std::move(equations), rough, bonds, tuning), 1);
    Floats reached = make_image<AddUpdate>(executor, field.size(), 3, field, update, tuning.longest_update);
    const float momentum = iteration + 1 < iterations ? tuning.momentum : 0;
    field = combine(reached, 1 + momentum, previous, -momentum);
    previous = std::move(reached);
    progress(double(iteration + 1) / iterations);
  }
}

/// Neighbours fade into each other over the inner half of their overlap, well before their own faces disturb them.
void blend_into(const Floats& whole, const Floats& values, const Tile& tile, int margin) {
  const int half_ramp = margin / 2;
  const Box blended = tile.core.grown(Int3::all(half_ramp), whole.size());
  const Floats part = Tiler::crop_to(whole.executor(), values, {blended.first - tile.box.first, blended.size});
  whole.executor().run(part.all_slices(),
                       BlendTile{part, blended.first, tile.core.first, tile.core.end(), half_ramp, whole});
}

}  // namespace

PassShape refinement_shape(const Tuning& tuning) {
  const float furthest_move = 2 * float(tuning.iterations) * tuning.longest_update / (1 - tuning.momentum);
  return {tuning.tile_margin, 4, kLinearisingShape.bytes_per_voxel, int(1.5F * furthest_move)};
}

std::vector<Tile> refine_field(const ImagePair& pair, int level, const Stiffness& stiffness, float smoothness,
                               Deformation& deformation, const Progress& progress) {
  Executor& store = pair.tiler().store();
  TilePass pass(pair, level, refinement_shape(pair.tuning), deformation.linear);
  const std::size_t tiles = pass.tiles().size();
  Floats refined = tiles > 1 ? Floats::zeros(store, pair.fixed.size(level + 1), 3) : Floats();
  std::size_t done = 0;
  pass.run(deformation, [&](PairTile& tile) {
    iterate(pair, tile, stiffness, smoothness, progress.step(done++, tiles));
    if (tiles > 1) return blend_into(refined, tile.nodes, tile.coarser(1), pair.tuning.tile_margin / 2);
    refined = Tiler::move_to(store, tile.nodes);
  });
  deformation.field = {std::move(refined), level + 1};
  return pass.tiles();
}

Stiffness choose_stiffness(const ImagePair& pair, const Deformation& deformation) {
  const Tuning& tuning = pair.tuning;
  const Deformation matched{deformation.linear, deformation.field.on_level(2, pair.fixed)};
  const Floats rough = roughness_of(high_frequencies(matched.field.nodes, tuning));
  Floats weighted;
  TilePass(pair, 1, kLinearisingShape, matched.linear).run(matched, [&](PairTile& tile) {
    const Tile nodes = tile.coarser(1);
    const Linearisation terms = linearise(pair, tile);
    const Floats sums = make_image<WeighPair>(pair.device(), nodes.box.size, 4, pair.tiler().fetch(rough, nodes.box),
                                              smooth(terms.equations, 1), terms.moments, pair.fixed.contrast(1),
                                              pair.moving.contrast(1));
    pair.tiler().keep_core(weighted, rough.size(), sums, nodes);
  });
  const std::vector<double> sums = sum_channels(weighted);
  // From 1 to `least` as `value` goes from `from` to `to`, evenly in the inverse.
  const auto falling = [](double value, double from, double to, double least) {
    return float(1 / (1 + (1 / least - 1) * clamped((value - from) / (to - from), 0.0, 1.0)));
  };
  const double roughness = sums[0] > 0 ? sums[1] / sums[0] : 0,
               agreement = sums[2] > 0 ? std::abs(sums[3]) / sums[2] : 0;
  return {falling(roughness, tuning.smooth_roughness, tuning.rough_roughness, tuning.least_stiffness),
          falling(agreement, tuning.other_contrast, tuning.same_contrast, tuning.least_yielding_stiffness)};
}

}  // namespace volmatch
