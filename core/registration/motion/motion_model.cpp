#include "core/registration/motion/motion_model.h"

#include "core/compute/filters.h"
#include "core/registration/motion/rigid_maps.h"
#include "core/registration/terms/normal_equations.h"

namespace volmatch {

double MotionModel::largest_shift(const Affine& pose) const {
  double largest = 0;
  for (int corner = 0; corner < 8; ++corner) {
    const Double3 point = fixed_.physical_from_index(corner_index(fixed_.size, corner));
    largest = greater(largest, length(pose(point) - start_(point)));
  }
  return largest;
}

void MotionModel::project(const Floats& field) const {
  for (int axis = 0; along_ && axis < 3; ++axis) {
    if (axis != *along_) clear_channel(field, axis);
  }
}

void MotionModel::project_equations(const Floats& equations) const {
  // The curvature across the axis stays, which keeps each node's block invertible.
  for (int axis = 0; along_ && axis < 3; ++axis) {
    clear_channel(equations, NormalEquations::kMixed + axis);
    if (axis != *along_) clear_channel(equations, NormalEquations::kForce + axis);
  }
}

Affine MotionModel::clamp(const Affine& pose) const {
  if (allows(pose)) return pose;
  const Affine change = start_.inverse() * pose;
  Affine allowed = start_;
  double share = 0;
  for (int halving = 1; halving <= 20; ++halving) {
    const double further = share + std::ldexp(1, -halving);
    const Affine trial = start_ * part_of_map(change, fixed_.centre(), further);
    if (allows(trial)) share = further, allowed = trial;
  }
  return allowed;
}

}  // namespace volmatch
