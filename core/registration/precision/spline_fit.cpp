#include "core/registration/precision/spline_fit.h"

#include "core/compute/filters.h"
#include "core/registration/refine/linear_fit.h"

namespace volmatch {
namespace {

Floats subdivide_with(Float3 even_taps, const Floats& nodes, Int3 size) {
  Floats out(nodes.executor(), size, nodes.channels());
  nodes.executor().run(pairs_of(out.all_slices()), SubdivideSpline{nodes, even_taps, out});
  return out;
}

}  // namespace

Floats spread_spline(const Floats& spline, Int3 size) { return subdivide_with({0.25F, 0.75F, 0}, spline, size); }

SplineFitter::SplineFitter(Floats equations, const Grid& grid, const Tuning& tuning)
    : equations_(std::move(equations)), grid_(grid), tuning_(tuning) {
  const std::vector<double> sums = sum_channels(equations_);
  ridge_ = tuning.spline_ridge * float((sums[0] + sums[1] + sums[2]) / double(grid.voxels())) + 1e-12F;
  for (Floats level = equations_.shared();; level = halve(level)) {
    curvatures_.push_back(smooth(level, 1));
    if (greatest(level.size()) <= 3) break;
  }
}

Floats SplineFitter::affine_part(const Floats& field) const {
  Executor& executor = field.executor();
  const Floats pull = make_image<PullToField>(executor, grid_.size, NormalEquations::kChannels, equations_, field);
  const Affine map =
      grid_.index_from_physical() * fit_linear(pull, grid_, 0, Model::kAffine) * grid_.physical_from_index;
  return make_image<LinearField>(executor, grid_.size, 3, Affine{map.linear - Mat3<double>{}, map.offset}.as<float>());
}

Floats SplineFitter::advance(const Floats& change, Cells cells, int iteration) const {
  Executor& executor = change.executor();
  int level = int(curvatures_.size()) - 1 - iteration / tuning_.spline_iterations;
  Floats force = make_image<RemainingForce>(executor, grid_.size, 3, equations_, change, cells);
  for (int halving = 0; halving < level; ++halving) force = halve(force);
  force = smooth(std::move(force), 1);
  // Where the images say little, the ridge leaves the field to the coarser spacings.
  const Floats wanted =
      make_image<FollowForce>(executor, force.size(), 3, curvatures_[level], force, std::ldexp(ridge_, -4 * level));
  Floats move(executor, wanted.size(), 3);
  executor.run(move.all_slices(), SmoothSpline{wanted, move});
  // A lower degree leaves ripples at the knots, which only far finer spacings would take out again.
  constexpr Float3 kQuartic = Float3{5, 10, 1} / 16;
  while (level > 0) move = subdivide_with(kQuartic, move, curvatures_[--level].size());
  return combine(change, 1, move, tuning_.over_relaxation);
}

Floats SplineFitter::fit(const Floats& field, int iterations) const {
  Floats change = combine(affine_part(field), 1, field, -1);
  for (int iteration = 0; iteration < iterations; ++iteration) change = advance(change, Cells::kAll, iteration);
  return combine(field, 1, change, 1);
}

int SplineFitter::best_iterations(const Floats& unbiased, const Floats& field) const {
  Floats change = combine(affine_part(field), 1, field, -1);
  int best = 0;
  double least_cost = std::numeric_limits<double>::infinity();
  for (int iteration = 0; iteration < most_iterations(); ++iteration) {
    change = advance(change, Cells::kBlack, iteration);
    const double cost =
        sum_channels(make_image<CostOfChange>(field.executor(), grid_.size, 1, unbiased, change, Cells::kWhite))[0];
    if (cost < least_cost) {
      least_cost = cost;
      best = iteration + 1;
    }
  }
  return best;
}

}  // namespace volmatch
