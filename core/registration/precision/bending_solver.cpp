#include "core/registration/precision/bending_solver.h"

#include "core/compute/filters.h"
#include "core/registration/precision/bending_stages.h"

namespace volmatch {
namespace {

/// An approximate inverse of the energy's curvature.
class Preconditioner {
 public:
  Preconditioner(const Floats& equations, const Floats& weights, const Penalty& penalty) {
    Executor& executor = equations.executor();
    Floats diagonal =
        make_image<GatherDiagonal>(executor, equations.size(), GatherDiagonal::kChannels, equations, weights);
    Penalty scales{.bending = 1, .stretching = 1};
    // A node that jumps have cut loose, and that has no texture, stays.
    float ridge = 1e-3F * penalty.bending;
    while (true) {
      inverses_.push_back(make_image<InvertDiagonal>(executor, diagonal.size(), 6, diagonal, scales, ridge));
      if (greatest(diagonal.size()) <= 3) break;
      // A coarse level's shortest waves come smoothed to the finest grid, and so cost less than its diagonal says.
      const float smoothing = inverses_.size() == 1 ? 0.3F : 1;
      scales = {.bending = scales.bending * smoothing / 16, .stretching = scales.stretching * smoothing / 4};
      ridge /= 16;
      diagonal = halve(diagonal);
    }
  }

  Floats operator()(const Floats& residual, std::size_t level = 0) const {
    Executor& executor = residual.executor();
    const Floats coarse = level + 1 < inverses_.size() ? (*this)(halve(residual), level + 1)
                                                       : Floats::zeros(executor, halved(residual.size()), 3);
    Floats answer(executor, residual.size(), 3);
    executor.run(pairs_of(answer.size()), AddLevelAnswer{inverses_[level], residual, coarse, answer});
    return answer;
  }

 private:
  std::vector<Floats> inverses_;
};

}  // namespace

Floats solve_bending(const BendingProblem& problem, const Floats& start, int iterations) {
  Executor& executor = start.executor();
  const Int3 size = start.size();
  const Floats weights =
      make_image<WeighTerms>(executor, size, WeighTerms::kChannels, problem.edges, problem.shares, problem.penalty);
  const Preconditioner precondition(problem.equations, weights, problem.penalty);
  const auto apply = [&](const Floats& change, const Floats& field) {
    Floats applied(executor, size, 3);
    executor.run(applied.all_slices(), ApplyEnergy{problem.equations, weights, change, field, applied});
    return applied;
  };
  // They stay on the executor, so a GPU never waits for the host.
  const auto products = [&](const Floats& shared, const Floats& first, const Floats& second) {
    return channel_sums(make_image<MultiplyVectors>(executor, size, 2, shared, first, second));
  };

  const auto add = [&](const Floats& values, const Floats& direction, const Floats& sums, float sign) {
    return make_image<AddMultiple>(executor, size, 3, values, direction, sums, sign);
  };

  Floats field = start.shared(), direction, applied;
  Floats residual = make_image<SubtractFromForces>(executor, size, 3, problem.equations,
                                                   apply(combine(start, 1, problem.origin, -1), start));
  for (int iteration = 0; iteration < iterations; ++iteration) {
    Floats next = precondition(residual);
    // This form tolerates a preconditioner that is not quite symmetric, as on grids of odd size.
    direction = direction ? add(next, direction, products(applied, direction, next), -1) : std::move(next);
    applied = apply(direction, direction);
    const Floats step = products(direction, applied, residual);
    field = add(field, direction, step, 1);
    residual = add(residual, applied, step, -1);
  }
  return field;
}

}  // namespace volmatch
