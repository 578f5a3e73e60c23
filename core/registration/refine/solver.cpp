#include "core/registration/refine/solver.h"

#include <utility>

#include "core/compute/filters.h"
#include "core/registration/refine/solver_stages.h"

namespace volmatch {

Floats high_frequencies(const Floats& field, const Tuning& tuning) {
  return combine(field, 1, redouble(smooth(halve(field), 4), field.size()), -tuning.free_low_frequencies);
}

Floats solve_update(Floats equations, const Floats& regularised, const Floats& stiffness, const Tuning& tuning) {
  Executor& executor = stiffness.executor();
  const Int3 nodes = stiffness.size();
  const Floats system =
      make_image<AssembleSystem>(executor, nodes, NormalEquations::kChannels, equations, smooth(equations, 1),
                                 tuning.equation_smoothing, regularised, stiffness, tuning.damping);
  equations = {};
  Floats update = Floats::zeros(executor, nodes, 3);
  Floats earlier = update.shared();
  float extrapolation = 1;
  for (int sweep = 0; sweep < tuning.sweeps; ++sweep) {
    earlier = std::exchange(
        update, make_image<JacobiSweep>(executor, nodes, 3, system, stiffness, update, earlier, extrapolation));
    extrapolation = 1 / (1 - squared(tuning.slowest_decay) * (sweep == 0 ? 0.5F : extrapolation / 4));
  }
  return update;
}

}  // namespace volmatch
