// The two working images, and the deformation between them.
#pragma once

#include "core/registration/prepare/pyramid.h"

namespace volmatch {

/// Displacements on the fixed pyramid's grid `level`, in that grid's voxels, which are called nodes.
struct Field {
  Floats nodes;
  int level = 1;

  /// The same deformation on another level.
  Field on_level(int target, const Pyramid& fixed) &&;
};

/// A fixed point x corresponds to the moving point linear(x + field(x)).
struct Deformation {
  Affine linear;
  Field field{};  ///< May be empty.
  /// How strongly refinement holds the field together.
  float stiffness = 1;
};

using Descriptors = Image<std::uint32_t>;

/// Descriptors of `image`, which has the contrast of `level`, pooled over 2^pooling voxels.
Descriptors describe(const Floats& image, const Level& level, int pooling = 0);

struct ImagePair {
  Pyramid fixed, moving;

  Executor& executor() const { return fixed.executor(); }

  /// The moving image of `level` on the fixed grid of that level, which without a field may be grown by `border`.
  Floats warp(const Deformation& deformation, int level, Int3 border = {}) const;
  /// The same for level 0, from B-spline coefficients.
  Floats warp_cubic(const Deformation& deformation, const Floats& coefficients) const;

  Descriptors describe_fixed(int level, int pooling = 0) const {
    return describe(fixed[level].image, fixed[level], pooling);
  }
  Descriptors describe_moving(const Deformation& deformation, int level, int pooling = 0, Int3 border = {}) const {
    return describe(warp(deformation, level, border), moving[level], pooling);
  }
};

}  // namespace volmatch
