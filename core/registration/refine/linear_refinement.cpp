#include "core/registration/refine/linear_refinement.h"

#include "core/compute/filters.h"
#include "core/registration/quality/similarity.h"
#include "core/registration/refine/data_terms.h"
#include "core/registration/refine/linear_fit.h"
#include "core/registration/refine/linear_stages.h"

namespace volmatch {
namespace {

/// A couch or a rig stays while the subject moves. It counts little, because it lies in air and does not match.
Floats subject_equations(const ImagePair& pair, PairTile& tile) {
  Executor& executor = pair.device();
  Linearisation terms = linearise(pair, tile, true);
  const Int3 nodes = terms.equations.size();
  const Floats solid = smooth(make_image<MarkSolid>(executor, nodes, 1, tile.fixed(), pair.fixed.air()), 4);
  executor.run(nodes,
               WeighSubject{solid, redouble(terms.windows, nodes), pair.tuning.linear_thin_weight, terms.equations});
  return std::move(terms.equations);
}

Affine iterate_linear(const ImagePair& pair, int level, Model model, Affine linear) {
  const Grid voxels = pair.fixed.grid(level), nodes = pair.fixed.grid(level + 1);
  // Only what the fit would pool anyway is pooled in the tiles.
  const int poolings = lesser(poolings_for_fit(nodes.size), 2);
  TilePass pass(pair, level, kLinearisingShape, linear);
  const int iterations = level > 0 ? pair.tuning.coarse_linear_iterations : pair.tuning.fine_linear_iterations;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    Floats pooled;
    pass.run({linear}, [&](PairTile& tile) {
      pair.tiler().keep_core(pooled, pair.fixed.size(level + 1 + poolings),
                             pool_equations(subject_equations(pair, tile), poolings), tile.coarser(1 + poolings));
    });
    const Affine step = fit_linear(pooled, nodes, poolings, model);
    linear = linear * step;
    if (voxels.largest_offset(step * voxels.physical_from_index) < pair.tuning.converged_linear_move) break;
  }
  return linear;
}

}  // namespace

Affine refine_linear(const ImagePair& pair, int level, Model model, const Affine& start) {
  const Affine linear = iterate_linear(pair, level, model, start);
  if (level == 0) return linear;
  // Coarse images can be ruled by what does not move with the subject, such as a scanner's rings. Finer ones tell.
  const auto gain = [&](const Affine& map) { return measure_agreement(pair, {map}, level - 1).gain(); };
  return gain(linear) > gain(start) ? linear : start;
}

}  // namespace volmatch
