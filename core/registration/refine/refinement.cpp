#include "core/registration/refine/refinement.h"

#include "core/compute/filters.h"
#include "core/registration/refine/data_terms.h"
#include "core/registration/refine/solver.h"
#include "core/registration/refine/solver_stages.h"

namespace volmatch {
namespace {

void iterate(const ImagePair& pair, PairTile& tile, float stiffness, const Progress& progress) {
  Executor& executor = pair.device();
  const Tuning& tuning = pair.tuning;
  Floats& field = tile.nodes;
  Floats previous = field.shared();
  const int iterations = tile.level() > 0 ? tuning.coarse_iterations : tuning.iterations;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    Floats equations = smooth(linearise(pair, tile), 1);
    const Floats bonds = make_image<NodeStiffness>(
        executor, field.size(), 1, field, stiffness * tuning.diffusion_weight,
        stiffness * tuning.total_variation_weight, tuning.small_strain, tuning.crushed_determinant, tuning.hardening);
    const Floats update = smooth(solve_update(std::move(equations), high_frequencies(field, tuning), bonds, tuning), 1);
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

std::vector<Tile> refine_field(const ImagePair& pair, int level, float stiffness, Deformation& deformation,
                               const Progress& progress) {
  Executor& store = pair.tiler().store();
  if (deformation.field.level <= level) deformation.field = deformation.field.on_level(level + 1, pair.fixed);
  TilePass pass(pair, level, refinement_shape(pair.tuning), deformation.linear);
  const std::size_t tiles = pass.tiles().size();
  Floats refined = tiles > 1 ? Floats::zeros(store, pair.fixed.size(level + 1), 3) : Floats();
  std::size_t done = 0;
  pass.run(deformation, [&](PairTile& tile) {
    iterate(pair, tile, stiffness, progress.step(done++, tiles));
    if (tiles > 1) return blend_into(refined, tile.nodes, tile.coarser(1), pair.tuning.tile_margin / 2);
    refined = Tiler::move_to(store, tile.nodes);
  });
  deformation.field = {std::move(refined), level + 1};
  return pass.tiles();
}

float choose_stiffness(const ImagePair& pair, const Deformation& deformation) {
  const Tuning& tuning = pair.tuning;
  const Deformation matched{deformation.linear, deformation.field.on_level(2, pair.fixed)};
  const Floats rough = high_frequencies(matched.field.nodes, tuning);
  Floats weighted;
  TilePass(pair, 1, kLinearisingShape, matched.linear).run(matched, [&](PairTile& tile) {
    const Tile nodes = tile.coarser(1);
    const Floats equations = smooth(linearise(pair, tile), 1);
    pair.tiler().keep_core(
        weighted, rough.size(),
        make_image<WeighRoughness>(pair.device(), nodes.box.size, 2, pair.tiler().fetch(rough, nodes.box), equations),
        nodes);
  });
  const std::vector<double> sums = sum_channels(weighted);
  const double roughness = sums[0] > 0 ? sums[1] / sums[0] : 0;
  const double share = (roughness - tuning.smooth_roughness) / (tuning.rough_roughness - tuning.smooth_roughness);
  return float(1 / (1 + (1 / tuning.least_stiffness - 1) * clamped(share, 0.0, 1.0)));
}

}  // namespace volmatch
