// Weighs the channels of a pair against each other, place by place.
#pragma once

#include "core/compute/stage.h"
#include "core/registration/terms/normal_equations.h"

namespace volmatch {

struct TakeGreater {
  FloatsIn first, second;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const { out(at) = greater(first(at), second(at)); }
};

/// Scales a channel's equations, in place, by its confidence over the best channel's.
struct WeighChannel {
  FloatsIn confidence, best;
  FloatsOut equations;

  VM_INLINE void operator()(Int3 at) const {
    // Where no channel matches yet, all count alike.
    constexpr float kChance = 0.02F;
    const float share = (confidence(at) + kChance) / (best(at) + kChance);
    (NormalEquations::load({equations.data, equations.size}, at) * share).store(equations, at);
  }
};

VM_STAGE(TakeGreater);
VM_STAGE(WeighChannel);

}  // namespace volmatch
