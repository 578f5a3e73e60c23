// Hands the affine maps of windows down to the nodes in them, but not across a jump.
#pragma once

#include "core/compute/stage.h"
#include "core/registration/precision/local_model.h"

namespace volmatch {

/// A half where the misfit is as allowed.
VM_INLINE float trust_in(float misfit_over_allowed) { return 1 / (1 + squared(lesser(misfit_over_allowed, 1e4F))); }

/// Near 1 where a model explains its children, and near 0 where it lies across a jump.
struct RatePurity {
  FloatsIn models, child_moments;
  float ridge, noise, tolerance;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const LocalModel model = LocalModel::load(models, at);
    float misfit = 0, allowed = 0;
    for_children(at, child_moments.size, [&](Int3 child, Float3 place, float weight) {
      const Symmetric<float> curvature = curvature_moment(child_moments, child, 0, 0);
      const Float3 force = remaining_force(child_moments, child, model.for_child(place), 0);
      misfit += weight * dot(force, curvature.inverse_with(ridge) * force);
      allowed += weight * (noise + squared(tolerance) * curvature.trace());
    });
    out(at) = trust_in(misfit / allowed);
  }
};

/// The same on level 2, whose children are the single nodes of ListQuantities.
struct RateFinePurity {
  FloatsIn models, list;
  float ridge, noise, tolerance;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const { run<1>(at); }
  template <int Lanes>
  VM_INLINE void run(Int3 first) const {
    float misfit[Lanes] = {}, allowed[Lanes] = {};
    for (int row = 0; row < 16; ++row) {
      const int y = row % 4, z = row / 4;
      VM_KEEP_LOOP
      for (int lane = 0; lane < Lanes; ++lane) {
        const Int3 at = first + Int3{lane, 0, 0};
        const LocalModel model = LocalModel::load(models, at);
        VM_UNROLL
        for (int x = 0; x < 4; ++x) {
          const Int3 child = at * 2 + Int3{x, y, z};
          const Float3 place{place_of_child(x), place_of_child(y), place_of_child(z)};
          const NormalEquations own = NormalEquations::load(list.plane(Quantity::kCurvature), child);
          const Float3 force = own.force - own.curvature * model.for_child(place).value;
          misfit[lane] += window_weight(place) / (own.curvature.trace() + ridge) * dot(force, force);
          allowed[lane] +=
              window_weight(place) * (noise * list(child, Quantity::kOne) + squared(tolerance) * own.curvature.trace());
        }
      }
    }
    VM_KEEP_LOOP
    for (int lane = 0; lane < Lanes; ++lane) (&out(first))[lane] = trust_in(misfit[lane] / (allowed[lane] + 1e-12F));
  }
};

struct Parents {
  FloatsIn models;
  FloatsIn purity;  ///< If null, all are pure.
  /// Where the eight around a node keep less than this share of their weight, those beyond them join in, faintly.
  float least_trust, faint;

  /// The mean of their models at a node. With the weights of the windows it cancels the bias that curvature gives each
  /// model. Beside a jump it comes from the pure ones that `agreement` accepts, as in weighted essentially
  /// non-oscillatory interpolation (Liu, Osher and Chan, 1994).
  template <class Agreement>
  VM_INLINE LocalModel mean_at(Int3 at, const Agreement& agreement) const {
    LocalModel sum;
    float total = 0, offered = 0;
    const auto add = [&](Int3 parent, Float3 place, float weight) {
      const LocalModel model = LocalModel::load(models, parent).for_child(place);
      offered += weight;
      weight *= (purity.data != nullptr ? purity(parent) : 1) * agreement(model);
      sum.add(model, weight);
      total += weight;
    };
    const Int3 corner = (at + 1) / 2 - 1;
    VM_UNROLL
    for (int index = 0; index < 8; ++index) {
      const Int3 parent = corner + cell_member({}, index);
      const Float3 place = place_in(parent, at);
      add(lesser(greater(parent, Int3{}), models.size - 1), place, models.contains(parent) ? window_weight(place) : 0);
    }
    if (total < least_trust * offered) {
      sum = {}, total = 0;
      const Int3 first = greater(corner - 1, Int3{}), end = lesser(corner + 3, models.size);
      const auto along = [&](float distance) { return greater(1 - std::fabs(distance), faint / squared(distance)); };
      for (int z = first.z; z < end.z; ++z) {
        for (int y = first.y; y < end.y; ++y) {
          for (int x = first.x; x < end.x; ++x) {
            const Float3 place = place_in({x, y, z}, at);
            add({x, y, z}, place, along(place.x) * (along(place.y) * along(place.z)));
          }
        }
      }
    }
    LocalModel mean;
    mean.add(sum, 1 / total);
    return mean;
  }
};

struct InheritModels {
  Parents parents;
  FloatsIn moments;
  float ridge, noise, tolerance;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const Symmetric<float> curvature = curvature_moment(moments, at, 0, 0);
    const Symmetric<float> scale =
        curvature.inverse_with(ridge) * (1 / (noise + squared(tolerance) * curvature.trace()));
    const auto agreement = [&](const LocalModel& model) {
      const Float3 force = remaining_force(moments, at, model, 0);
      return trust_in(dot(force, scale * force));
    };
    parents.mean_at(at, agreement).store(out, at);
  }
};

/// The field on level 1, and its variance. Each node stays on the side of a jump where `guide` has it, and keeps the
/// share `memory` of that.
struct InheritField {
  Parents parents;
  FloatsIn guide;
  Int3 first_in_guide, padding;
  float inverse_tolerance, memory;
  FloatsOut variance, out;

  VM_INLINE void operator()(Int3 at) const {
    const Float3 own = guide.vector(first_in_guide + at);
    const auto agreement = [&](const LocalModel& model) {
      const Float3 apart = (model.value - own) * inverse_tolerance;
      return trust_in(squared(dot(apart, apart)));
    };
    const LocalModel mean = parents.mean_at(at + padding, agreement);
    out.set_vector(at, mean.value + (own - mean.value) * (memory * agreement(mean)));
    variance(at) = mean.variance;
  }
};

VM_STAGE(RatePurity);
VM_STAGE(RateFinePurity);
VM_STAGE(InheritModels);
VM_STAGE(InheritField);

}  // namespace volmatch
