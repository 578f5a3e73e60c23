#include "core/registration/refine/linear_refinement.h"

#include "core/compute/filters.h"
#include "core/registration/motion/linear_fit.h"
#include "core/registration/terms/data_terms.h"
#include "core/registration/terms/similarity.h"

namespace volmatch {

Affine iterate_linear(const Problem& problem, int level, Model model, int iterations, const Deformation& start) {
  Deformation moved{start.linear, {start.field.nodes.shared(), start.field.level}, start.frame};
  Affine& linear = moved.linear;
  const ImagePair& pair = problem.images;
  const Grid voxels = pair.fixed.grid(level), nodes = pair.fixed.grid(level + 1);
  // Only what the fit would pool anyway is pooled in the tiles.
  const int poolings = lesser(poolings_for_fit(nodes.size), 2);
  TilePass pass(pair, level, kLinearisingShape, moved);
  for (int iteration = 0; iteration < iterations; ++iteration) {
    Floats pooled;
    pass.run(moved, [&](PairTile& tile) {
      pair.tiler().keep_core(pooled, pair.fixed.size(level + 1 + poolings),
                             pool_equations(TileEnergy(problem.terms, tile, {}).linearise(), poolings),
                             tile.coarser(1 + poolings));
    });
    const Affine step = fit_linear(pooled, nodes, poolings, model, problem.motion.along());
    linear = linear * step;
    if (voxels.largest_offset(step * voxels.physical_from_index) < pair.tuning.converged_linear_move) break;
  }
  return linear;
}

Affine refine_linear(const Problem& problem, int level, Model model, int iterations, const Affine& start) {
  const Affine linear = iterate_linear(problem, level, model, iterations, {start});
  if (level == 0) return linear;
  // Coarse images can be ruled by what does not move with the subject, such as a scanner's rings. Finer ones tell.
  const auto gain = [&](const Affine& map) { return measure_agreement(problem.images, {map}, level - 1).gain(); };
  return gain(linear) > gain(start) ? linear : start;
}

}  // namespace volmatch
