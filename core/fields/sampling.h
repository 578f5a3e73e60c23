// The values of images and fields in host memory, at their voxels and between them.
#pragma once

#include <algorithm>

#include "core/geometry/interpolate.h"
#include "core/volume.h"

namespace volmatch {

/// Whether `index` lies in one of the voxels, which reach half a voxel past their centres. This is ITK's rule.
inline bool is_inside(Double3 index, Int3 size) {
  return least(index + 0.5) >= 0 && least(size.as<double>() - 0.5 - index) > 0;
}

/// Converts as many values as `out` holds, from the one at `first` on.
template <class Out>
void read_values(const Volume& volume, std::int64_t first, std::span<Out> out) {
  volume.visit([&](auto values) { std::copy_n(values.begin() + first, out.size(), out.begin()); });
}

/// Linear interpolation in an image of any voxel type. Past the faces, the voxels repeat.
double value_between(const Volume& image, Double3 index);

/// A field's vector at a voxel.
struct FieldVoxels {
  const Float3* vectors;
  Int3 size;

  explicit FieldVoxels(const Volume& field) : vectors(field.as<Float3>().data()), size(field.grid.size) {}
  Float3 operator()(Int3 at) const { return vectors[offset_of(at, size)]; }

  /// Linear interpolation. Past the faces, the vectors repeat.
  Double3 between(Double3 index) const {
    return interpolate_linear(index, size, [this](Int3 at) { return (*this)(at).as<double>(); });
  }
  /// Unlike `is_inside`, this includes the fixed voxels past the last node of a field that was written with a step.
  bool reaches(Double3 index) const { return least(index + 0.5) >= 0 && least(size.as<double>() - index) > 1e-6; }
};

}  // namespace volmatch
