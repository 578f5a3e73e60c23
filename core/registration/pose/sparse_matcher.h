// Matches a few hundred blocks of pooled descriptors with the block kernel.
#pragma once

#include "core/registration/motion/rigid_maps.h"
#include "core/registration/terms/similarity.h"
#include "core/registration/warp/image_pair.h"
#include "core/search/candidates.h"

namespace volmatch {

class SparseMatcher {
 public:
  /// Each block is sought within `radius` cells, which are the voxels of a coarse level of the pyramid.
  SparseMatcher(const ImagePair& pair, int radius);

  double cell_size() const;
  /// Pairs (x, y) of fixed points such that x looks like the moving point pose(y).
  std::vector<PointMatch> match(const Affine& pose) const;

 private:
  Image<ByteVoxel> moving_voxels(const Affine& pose) const;
  /// Where each textured block lies in the moving image, in cells.
  std::vector<Int3> search(const Image<ByteVoxel>& moving) const;
  SparseMatcher(const ImagePair& pair, int radius, int level);
  void choose_blocks();
  Descriptors describe_moving(const Affine& pose, Int3 border) const;

  const ImagePair& pair_;
  Grid cells_;
  int pooling_;
  int image_level_;
  Windows windows_;
  Int3 border_;  ///< Cells around the fixed volume in which the moving one is searched too.
  Candidates candidates_;
  Image<std::uint32_t> ranks_;
  Descriptors fixed_;
  Image<ByteVoxel> fixed_voxels_;
  Nodes nodes_;
  std::vector<int> textured_nodes_;
};

}  // namespace volmatch
