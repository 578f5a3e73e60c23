// Structures of the fixed volume that each move as one rigid body.
#pragma once

#include "core/registration/guides/label_map.h"
#include "core/registration/warp/image_pair.h"

namespace volmatch {

struct BodyMotion {
  /// Empty if the body lies outside what was registered.
  std::optional<Affine> map{};
  /// The correlation of its grey values with those that it lands on, in either sign. Empty if it lands on none.
  std::optional<double> similarity{};
};

/// The bodies under the images of a pair, which must outlive this.
class Bodies {
 public:
  Bodies(const ImagePair& pair, const LabelMap& map);

  /// Places the structures with these indices, and writes their entries of `motions`, which has one for each. Each
  /// starts from the rigid map that is nearest to `deformation` in it, and then follows its own grey values.
  void place(const Deformation& deformation, std::span<const std::size_t> indices, std::span<BodyMotion> motions) const;
  /// Makes a deformation in the fixed frame rigid in each body that has a map.
  void impose(std::span<const BodyMotion> motions, Deformation& deformation) const;

 private:
  const ImagePair& pair_;
  const LabelMap& map_;
  /// For each fixed working voxel, in the store: 1 + the index of its structure, or 0.
  Image<std::uint32_t> owners_;
};

/// The voxels of `grid` around a structure of `map`, and its rim. It is empty if the structure lies outside.
Box box_around(const Structure& structure, const LabelMap& map, const Grid& grid);

}  // namespace volmatch
