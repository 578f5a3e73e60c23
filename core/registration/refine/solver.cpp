#include "core/registration/refine/solver.h"

#include <utility>

#include "core/compute/filters.h"
#include "core/registration/refine/solver_stages.h"
#include "core/registration/warp/dilation_stages.h"

namespace volmatch {

Floats wide_average(const Floats& field) { return smooth(halve(field), 4); }

Floats high_frequencies(const Floats& field, const Floats& average, const Tuning& tuning) {
  return add_coarse(field, average, -tuning.free_low_frequencies);
}

Floats solve_update(Floats equations, const Floats& regularised, const Floats& stiffness, float dilation_weight,
                    const Tuning& tuning) {
  // Keeps the block of a node without texture or stiffness invertible.
  constexpr float kLeastDamping = 0.005F;
  Executor& executor = stiffness.executor();
  const Int3 nodes = stiffness.size();
  equations = smooth_partly(equations, tuning.equation_smoothing);
  Floats update(executor, nodes, 3);
  const Floats system =
      make_image<AssembleSystem>(executor, nodes, NormalEquations::kChannels, equations, regularised, stiffness,
                                 make_image<MeasurePressure>(executor, nodes, 1, regularised, tuning.dilation_growth),
                                 dilation_weight, tuning.dilation_growth, kLeastDamping, update);
  equations = {};
  Floats earlier = update.shared();
  float extrapolation = 2;
  for (int sweep = 1; sweep < tuning.sweeps; ++sweep) {
    extrapolation = 1 / (1 - squared(tuning.slowest_decay) * extrapolation / 4);
    // Before the first update there was none.
    const float earlier_share = sweep > 1 ? 1 - extrapolation : 0;
    earlier = std::exchange(update, make_image<JacobiSweep>(executor, nodes, 3, system, stiffness, update, earlier,
                                                            earlier_share, extrapolation));
  }
  return update;
}

}  // namespace volmatch
