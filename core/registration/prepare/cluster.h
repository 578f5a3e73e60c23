// Scattered places at which a volume is sampled. A read from a disk may unpack whole chunks or pages, so there the
// places come in clusters, and each is read as one box.
#pragma once

#include "core/geometry/scatter.h"

namespace volmatch {

/// The members of a cluster in a sample of single values.
constexpr int kValuesInCluster = 64;

/// So many places from index `first` on, among the voxels of a box. The `members` of a cluster share one slice.
inline std::vector<Int3> scattered_places(const Box& among, int first, int places, int members) {
  const Int3 size = members == 1 ? Int3::all(1) : lesser(Int3{64, 64, 1}, (among.size + 23) / 24);
  std::vector<Int3> voxels(places);
  for (int index = first; index < first + places; ++index) {
    voxels[index - first] = among.first + scattered_voxel(index / members, among.size - size + 1) +
                            (members == 1 ? Int3{} : scattered_voxel(index, size));
  }
  return voxels;
}

}  // namespace volmatch
