// What a gain and an offset leave unexplained in a cell of 2×2×2 voxels, linearised. Gradients are the mean of both
// images', and a central difference is a gradient per node.
#pragma once

#include "core/registration/terms/normal_equations.h"

namespace volmatch {

struct CellResiduals {
  NormalEquations equations{};
  float squares = 0, known = 0;

  template <class Voxel>
  VM_INLINE CellResiduals(FloatsIn fixed, FloatsIn warped, Voxel cell, float gain, float offset) {
    VM_UNROLL
    for (int member = 0; member < 8; ++member) {
      const Int3 at = cell_member(cell, member);
      const auto half_gradient = [&](FloatsIn image, float scale) {
        const auto slope = [&](Int3 step) { return image.near(cell, at + step) - image.near(cell, at - step); };
        return Float3{slope({1, 0, 0}), slope({0, 1, 0}), slope({0, 0, 1})} * (0.5F * scale);
      };
      const Float3 raw = half_gradient(fixed, 1) + half_gradient(warped, gain);
      const float raw_residual = fixed.near(cell, at) - gain * warped.near(cell, at) - offset;
      const bool counts = is_known(raw.x + raw.y + raw.z + raw_residual);
      const Float3 gradient{counts ? raw.x : 0, counts ? raw.y : 0, counts ? raw.z : 0};
      const float residual = counts ? raw_residual : 0;
      equations = equations + NormalEquations{Symmetric<float>::outer(gradient), gradient * residual};
      squares += squared(residual);
      known += counts ? 1.0F : 0.0F;
    }
  }
};

}  // namespace volmatch
