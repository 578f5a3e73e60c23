#include "core/registration/refine/linear_refinement.h"

#include "core/registration/quality/similarity.h"
#include "core/registration/refine/data_terms.h"
#include "core/registration/refine/linear_fit.h"

namespace volmatch {
namespace {

Affine iterate(const ImagePair& pair, int level, Model model, Affine linear) {
  const Grid nodes = pair.fixed.grid(level + 1);
  // Only what the fit would pool anyway is pooled in the tiles.
  const int poolings = lesser(poolings_for_fit(nodes.size), 2);
  TilePass pass(pair, level, kLinearisingShape, linear);
  const int iterations = level > 0 ? pair.tuning.coarse_linear_iterations : pair.tuning.fine_linear_iterations;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    Floats pooled;
    pass.run({linear}, [&](PairTile& tile) {
      pair.tiler().keep_core(pooled, pair.fixed.size(level + 1 + poolings),
                             pool_equations(linearise(pair, tile), poolings), tile.coarser(1 + poolings));
    });
    linear = linear * fit_linear(pooled, nodes, poolings, model);
  }
  return linear;
}

}  // namespace

Affine refine_linear(const ImagePair& pair, int level, Model model, const Affine& start) {
  const Affine linear = iterate(pair, level, model, start);
  if (level == 0) return linear;
  // Coarse images can be ruled by what does not move with the subject, such as a scanner's rings. Finer ones tell.
  const auto gain = [&](const Affine& map) { return measure_agreement(pair, {map}, level - 1).gain(); };
  return gain(linear) > gain(start) ? linear : start;
}

}  // namespace volmatch
