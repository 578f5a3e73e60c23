// An array with any number and order of axes, as HDF5 and Zarr store it in blocks, seen as a series of volumes.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "io/read/stored_volume.h"

namespace volmatch::io {

/// A number for each of the array's own axes, in its order.
using ArrayIndex = std::vector<std::int64_t>;

struct ArrayBlock {
  ArrayIndex first, size;
};

std::int64_t product_of(const ArrayIndex& sizes);

/// Of packed values, whose last axis is the fastest.
ArrayIndex packed_strides(const ArrayIndex& sizes);

/// The blocks of a regular grid that overlap a part of the array.
class BlockRange {
 public:
  BlockRange(const ArrayBlock& part, ArrayIndex block_size);

  std::int64_t count() const { return product_of(counts_); }
  /// The whole block, which may reach past the part and past the array.
  ArrayBlock operator[](std::int64_t number) const;

 private:
  ArrayIndex block_size_, first_, counts_;
};

ArrayBlock overlap_of(const ArrayBlock& one, const ArrayBlock& other);

class ArrayAxes {
 public:
  enum Role { kX, kY, kZ, kChannel, kFrame };

  /// `names` is empty, or has one for each axis, such as "z" or "time". Axes with other names take the places that are
  /// left of z, y and x, in this order. Refuses an array that is no volume, and sets the size and notes of `stored`.
  ArrayAxes(ArrayIndex sizes, const std::vector<std::string>& names, StoredVolume& stored);

  const ArrayIndex& sizes() const { return sizes_; }
  /// Which of the array's axes it is, or -1 for channels or frames that it lacks.
  int axis(Role role) const { return axes_[role]; }

  /// The voxels of `box`, in all channels and frames.
  ArrayBlock part_of(const Box& box) const;
  /// Whether any of its channels and frames has a destination.
  bool is_wanted(const ArrayBlock& block, const Destinations& destinations) const;
  /// Copies what lies in `box` of the block's values to the volumes that hold that box. `strides` count values.
  void put(const ArrayBlock& block, std::span<const std::byte> values, const ArrayIndex& strides, PixelType type,
           const Box& box, const Destinations& destinations) const;

 private:
  std::int64_t along(Role role, const ArrayIndex& numbers, std::int64_t otherwise) const {
    return axes_[role] < 0 ? otherwise : numbers[axes_[role]];
  }
  void place_unnamed(std::vector<int> unnamed);
  void take_slices_from_lone_axis(std::vector<Message>& notes);

  ArrayIndex sizes_;
  std::array<int, 5> axes_{-1, -1, -1, -1, -1};
};

}  // namespace volmatch::io
