// The values of images and fields, at their voxels and between them.
#pragma once

#include <algorithm>

#include "core/fields/window.h"
#include "core/geometry/interpolate.h"
#include "core/volume.h"

namespace volmatch {

/// From half a voxel before the first voxel's centre to just before `end`.
VM_INLINE bool is_before(Double3 index, Double3 end) {
  return (index.x >= -0.5) & (index.y >= -0.5) & (index.z >= -0.5) & (index.x < end.x) & (index.y < end.y) &
         (index.z < end.z);
}

/// Whether `index` lies in one of the voxels, which reach half a voxel past their centres. This is ITK's rule.
VM_INLINE bool is_inside(Double3 index, Int3 size) { return is_before(index, size.as<double>() - 0.5); }

/// All of a volume, where it lies.
template <class T>
Window<const T> whole(const Volume& volume) {
  return {reinterpret_cast<const T*>(volume.memory.data()), {{}, volume.grid.size}, volume.grid.size};
}

/// Converts as many values as `out` holds, from the one at `first` on.
template <class Out>
void read_values(const Volume& volume, std::int64_t first, std::span<Out> out) {
  volume.visit([&](auto values) { std::copy_n(values.begin() + first, out.size(), out.begin()); });
}

/// An image of any voxel type.
struct ImageVoxels {
  Window<const std::byte> voxels;
  PixelType type;

  /// Linear interpolation. Past the faces, the voxels repeat.
  VM_INLINE double between(Double3 index) const {
    return visit_type(type, [&](auto zero) {
      const auto values = voxels.as<const decltype(zero)>();
      return interpolate_linear(index, values.size, [&](Int3 at) { return double(values(at)); });
    });
  }
};

/// Keeps the node that would come next out of a field's reach, whatever the rounding.
constexpr double kShortOfStep = 1e-6;

/// A field's vector at a voxel.
struct FieldVoxels : Window<const Float3> {
  FieldVoxels(const Window& window) : Window(window) {}
  explicit FieldVoxels(const Volume& field) : Window(whole<Float3>(field)) {}

  /// Linear interpolation. Past the faces, the vectors repeat.
  VM_INLINE Double3 between(Double3 index) const {
    return interpolate_linear(index, size, [this](Int3 at) { return (*this)(at).as<double>(); });
  }
  /// Unlike `is_inside`, this includes the fixed voxels past the last node of a field that was written with a step.
  VM_INLINE bool reaches(Double3 index) const { return is_before(index, size.as<double>() - kShortOfStep); }
};

}  // namespace volmatch
