// Where a volume's voxels lie in space.
#pragma once

#include <string>

#include "core/geometry/vector.h"

namespace volmatch {

/// What a grid's coordinates count.
struct LengthUnit {
  double millimetres = 1;  ///< 0: the file gave no spacing, and lengths are in voxels.

  static constexpr LengthUnit voxel() { return {0}; }
  bool is_physical() const { return millimetres > 0; }
  /// "mm", "um", "voxel" and so on.
  std::string name() const;
};

/// A box of whole voxels.
struct Box {
  Int3 first;
  Int3 size;

  Int3 end() const { return first + size; }
  /// This box with `margin` more voxels on each side, as far as a volume of size `bounds` reaches.
  Box grown(Int3 margin, Int3 bounds) const;
  /// The voxels that cover it on a grid whose voxels are 2^levels times as long.
  Box coarser(int levels) const;
  /// The box around both. An empty one adds nothing.
  Box joined(const Box& other) const;
  bool operator==(const Box&) const = default;
};

/// The sides of the box around a box of `size` that `map` has turned.
inline Double3 turned_size(const Mat3<double>& map, Double3 size) {
  const auto magnitude = [](Double3 v) { return greater(v, -v); };
  return magnitude(map.x) * size.x + magnitude(map.y) * size.y + magnitude(map.z) * size.z;
}

struct Grid {
  Int3 size;
  /// Voxel index to LPS coordinates. The columns are one step along each axis, and may be sheared.
  Affine physical_from_index{};
  LengthUnit unit{};

  std::int64_t voxels() const { return count(size); }
  Double3 spacing() const;
  Double3 centre() const;
  Affine index_from_physical() const { return physical_from_index.inverse(); }
  /// The map from this grid's indices to those of `other` at the same place.
  Affine index_in(const Grid& other) const { return other.index_from_physical() * physical_from_index; }

  /// Whether a point in space lies in one of the voxels.
  bool covers(Double3 point) const;

  /// Every `step`th voxel, from voxel 0.
  Grid every(int step) const;
  /// Voxels `factor` times as long that cover this grid from the same outer corner.
  Grid scaled(Double3 factor) const;
  Grid cropped(const Box& box) const;
  /// The same voxels with coordinates in `target`. If either unit is not physical, the numbers stay.
  Grid in_unit(LengthUnit target) const;
  /// How far another map places any of the voxels from where this one does, in voxels.
  double largest_offset(const Affine& other_physical_from_index) const;
  /// Whether both have the same size and no voxel is more than a thousandth of a voxel from its twin.
  bool coincides_with(const Grid& other) const;
};

/// The centre of corner voxel `corner` (0 to 7) of a volume of this size.
Double3 corner_index(Int3 size, int corner);

}  // namespace volmatch
