// The map from the fixed volume to the moving one, as the steps of the method hand it on.
#pragma once

#include "core/registration/prepare/pyramid.h"

namespace volmatch {

/// Displacements on the fixed pyramid's grid `level`, in that grid's voxels, which are called nodes.
struct Field {
  Floats nodes;  ///< In the store. If it is empty, nothing moves.
  int level = 1;

  /// The field that moves fixed points as a physical map does.
  static Field of(const Affine& map, int level, const Pyramid& fixed);
  /// The same deformation on another level.
  Field on_level(int target, const Pyramid& fixed) const;
  /// A box of it on a level that is no coarser, on the device.
  Floats fetch(int target, const Box& box, const Pyramid& fixed) const;
};

enum class Frame {
  kFixed,   ///< The fixed point x corresponds to the moving point linear(x + field(x)).
  kMidway,  ///< The fixed point x - field(x) / 2 corresponds to linear(x + field(x) / 2).
};

struct Deformation {
  Affine linear;
  Field field{};
  Frame frame = Frame::kFixed;

  /// The same map, from the fixed frame.
  Deformation midway() const;
  /// The same map, from the midway frame.
  Deformation forward() const;
  /// The inverse map, from the midway frame, in the frame of `moving`.
  Deformation backward(const Pyramid& fixed, const Pyramid& moving) const;
};

}  // namespace volmatch
