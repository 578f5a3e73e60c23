#include "core/registration/refine/refinement.h"

#include <utility>

#include "core/compute/filters.h"
#include "core/registration/refine/solver.h"
#include "core/registration/refine/solver_stages.h"
#include "core/registration/terms/data_terms.h"

namespace volmatch {
namespace {

/// Images that are mostly noise roughen a field by about this factor.
float noise_roughening(const ImagePair& pair) { return float(1 + pair.fixed.sampling().blur); }

Floats gradient_size(const Floats& field) {
  return make_image<MeasureRoughness>(field.executor(), field.size(), 1, field);
}

void iterate(const Problem& problem, PairTile& tile, const Stiffness& stiffness, const Progress& progress) {
  const ImagePair& pair = problem.images;
  Executor& executor = pair.device();
  const Tuning& tuning = pair.tuning;
  Floats& field = tile.nodes;
  const Int3 size = field.size();
  const int iterations = tile.level() > 0 ? tuning.coarse_iterations : tuning.iterations;
  const float smoothness = problem.smoothness * (tile.level() > 0 ? tuning.coarse_stiffness : 1);
  const TileEnergy energy(problem.terms, tile, stiffness);
  Floats move = Floats::zeros(executor, size, 3), average, roughness;
  double moved_before = std::numeric_limits<double>::infinity();
  for (int iteration = 0; iteration < iterations; ++iteration) {
    Floats equations = energy.linearise();
    problem.motion.project_equations(equations);
    // They change slowly.
    const bool renews_averages = iteration % 2 == 0;
    if (renews_averages) average = wide_average(field);
    const Floats rough = high_frequencies(field, average, tuning);
    if (renews_averages) roughness = smooth(gradient_size(rough), 1);
    const Floats edge_weights = make_image<NodeStiffness>(
        executor, size, 1, field, smoothness * tuning.diffusion_weight, smoothness * tuning.total_variation_weight,
        tuning.small_strain, tuning.crushed_determinant, tuning.hardening, roughness,
        tuning.yield_strain * noise_roughening(pair), stiffness.where_rough, stiffness.most);
    const float dilation_weight = problem.smoothness * (1 - stiffness.most) *
                                  (tile.level() > 0 ? tuning.coarse_dilation_weight : tuning.dilation_weight);
    const Floats update = solve_update(std::move(equations), rough, edge_weights, dilation_weight, tuning);
    problem.motion.project(update);
    const Floats earlier_move = std::exchange(move, Floats(executor, size, 3)), powers(executor, size);
    field = make_image<AddUpdate>(executor, size, 3, field, update, earlier_move, tuning.update_smoothing,
                                  tuning.longest_update, tuning.momentum, move, powers);
    progress(double(iteration + 1) / iterations);
    // Looking makes a GPU wait, and long moves do not die down in one iteration.
    if (iteration + 1 == iterations || (iteration % 2 == 1 && moved_before > 3 * tuning.stalled_move)) continue;
    // The fourth power, so that one small organ that still moves keeps the iterations going.
    const double moved = std::sqrt(std::sqrt(sum_channels(powers)[0] / double(count(size))));
    if (moved < tuning.converged_move || (moved < tuning.stalled_move && moved > 0.85 * moved_before)) break;
    moved_before = moved;
  }
}

}  // namespace

void blend_into(const Floats& whole, const Floats& values, const Tile& tile, int margin) {
  const int half_ramp = margin / 2;
  const Box blended = tile.core.grown(Int3::all(half_ramp), whole.size());
  const Floats part = Tiler::crop_to(whole.executor(), values, {blended.first - tile.box.first, blended.size});
  whole.executor().run(part.all_slices(),
                       BlendTile{part, blended.first, tile.core.first, tile.core.end(), half_ramp, whole});
}

PassShape refinement_shape(const Tuning& tuning) {
  // In voxels. Each image goes half of the way, and strays from that by one update.
  const float furthest_move = float(tuning.iterations + 1) * tuning.longest_update / (1 - tuning.momentum);
  return {.halo = tuning.tile_margin,
          .granule = 4,
          .bytes_per_voxel = kLinearisingShape.bytes_per_voxel,
          .slack = int(1.5F * furthest_move),
          .slabs = kLinearisingShape.slabs,
          .is_midway = true};
}

void refine_field(const Problem& problem, int level, const Stiffness& stiffness, Deformation& deformation,
                  const Progress& progress) {
  const ImagePair& pair = problem.images;
  Executor& store = pair.tiler().store();
  TilePass pass(pair, level, refinement_shape(pair.tuning), deformation);
  const std::size_t tiles = pass.tiles().size();
  Floats refined = tiles > 1 ? Floats::zeros(store, pair.fixed.size(level + 1), 3) : Floats();
  std::size_t done = 0;
  pass.run(deformation, [&](PairTile& tile) {
    iterate(problem, tile, stiffness, progress.step(done++, tiles));
    if (tiles > 1) return blend_into(refined, tile.nodes, tile.coarser(1), pair.tuning.tile_margin / 2);
    refined = Tiler::move_to(store, tile.nodes);
  });
  deformation.field = {std::move(refined), level + 1};
}

Floats roughness_of(const ImagePair& pair, const Floats& field) {
  Floats roughness = gradient_size(high_frequencies(field, wide_average(field), pair.tuning));
  const float factor = noise_roughening(pair);
  return factor == 1 ? std::move(roughness) : combine(roughness, 1 / factor, roughness, 0);
}

Floats survey_pair(const ImagePair& pair, const Deformation& deformation) {
  Floats survey;
  TilePass(pair, 1, kLinearisingShape, deformation).run(deformation, [&](PairTile& tile) {
    const Tile nodes = tile.coarser(1);
    Floats equations = linearise(pair, tile).equations;
    for (std::size_t channel = 0; channel < pair.further.size(); ++channel)
      add_equations(equations, linearise(pair.further[channel], tile.update_further(channel)).equations);
    equations = smooth(std::move(equations), 1);
    pair.tiler().keep_core(survey, pair.fixed.size(2),
                           make_image<WeighStructure>(pair.device(), nodes.box.size, 1, equations), nodes);
  });
  return survey;
}

double contrast_agreement(const ImagePair& pair, const Deformation& deformation) {
  Floats squares;
  TilePass(pair, 0, {.halo = 4, .granule = 4, .bytes_per_voxel = 16, .slack = 1}, deformation)
      .run(deformation, [&](PairTile& tile) {
        const Floats windows = halve(cell_moments(tile.fixed(), tile.warp()));
        pair.tiler().keep_core(
            squares, pair.fixed.size(2),
            make_image<SquareCorrelation>(pair.device(), windows.size(), 2, windows, pair.fixed.contrast(0),
                                          pair.moving.contrast(0), pair.tuning.chance_correlation),
            tile.coarser(2));
      });
  const std::vector<double> sums = sum_channels(squares);
  return sums[0] > 0 ? std::abs(sums[1]) / sums[0] : 0;
}

double mean_roughness(const ImagePair& pair, const Deformation& deformation, const Floats& survey) {
  return weighted_mean(roughness_of(pair, deformation.field.on_level(2, pair.fixed).nodes), survey);
}

Stiffness choose_stiffness(const ImagePair& pair, const Deformation& deformation, double roughness) {
  const Tuning& tuning = pair.tuning;
  const auto progress = [](double value, double from, double to) {
    return clamped((value - from) / (to - from), 0.0, 1.0);
  };
  // From 1 to `least`, evenly in the inverse.
  const auto falling = [](double share, double least) { return float(1 / (1 + (1 / least - 1) * share)); };
  const double agreement = contrast_agreement(pair, deformation);
  const double same_modality = progress(agreement, tuning.other_contrast, tuning.same_contrast);
  return {falling(progress(roughness, tuning.smooth_roughness, tuning.rough_roughness), tuning.least_stiffness),
          falling(same_modality, tuning.least_yielding_stiffness), float(same_modality)};
}

}  // namespace volmatch
