// Scattered places at which a volume is sampled. A read from a disk may unpack whole chunks or pages, so there the
// places come in clusters, and each is read as one box.
#pragma once

#include "core/value_statistics.h"

namespace volmatch {

class Cluster {
 public:
  /// The places from index `first` on, among the voxels of a box. They share one slice.
  Cluster(const Box& among, int first, int members) : first_(first) {
    const Int3 size = members == 1 ? Int3::all(1) : lesser(Int3{64, 64, 1}, (among.size + 23) / 24);
    box_ = {among.first + scattered_voxel(first / members, among.size - size + 1), size};
  }

  Int3 operator[](int member) const { return box_.first + scattered_voxel(first_ + member, box_.size); }
  /// What holds a box of `shape` at each of them.
  Box box(Int3 shape = Int3::all(1)) const { return {box_.first, box_.size + shape - 1}; }

 private:
  int first_;
  Box box_;
};

}  // namespace volmatch
