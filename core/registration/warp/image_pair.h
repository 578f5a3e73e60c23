// The two working images, and passes over them in tiles.
#pragma once

#include <optional>

#include "core/progress.h"
#include "core/registration/warp/deformation.h"

namespace volmatch {

struct ImagePair {
  const Pyramid &fixed, &moving;
  const Tuning& tuning;

  const Tiler& tiler() const { return fixed.tiler(); }
  Executor& device() const { return tiler().device(); }

  /// The warped moving image of `level`, in the store.
  Floats warp(const Deformation& deformation, int level) const;
  /// The pooled descriptors of the warped moving image of `level`, in the store.
  Descriptors describe_moving(const Deformation& deformation, int level, int pooling) const;
};

/// A box of one level of the fixed image, with the part of the moving image that it goes to, on the device. What is
/// worked out from either alone is made once.
class PairTile : public Tile {
 public:
  PairTile(const ImagePair& pair, int level, const Tile& tile, const Box& moving_box);

  /// Set for each pass. The nodes are on the next coarser level, and empty if there is no field.
  Affine linear;
  Floats nodes;

  int level() const { return level_; }
  const Floats& fixed();
  const Descriptors& fixed_descriptors();
  /// The moving image on the tile's box.
  Floats warp();
  Floats warp_cubic();

 private:
  template <bool Cubic>
  Floats warp(const Floats& values, float margin) const;

  const ImagePair& pair_;
  int level_;
  Box moving_box_;
  Floats fixed_, moving_, coefficients_;
  Descriptors fixed_descriptors_;
};

struct PassShape {
  int halo;
  int granule;
  int bytes_per_voxel;  ///< Of the fixed box.
  /// How far past the places that the field gives the moving image is read.
  int slack;

  /// For a pose under which a fixed voxel's sides are the columns of `moving_from_fixed`.
  TileShape for_pose(const Mat3<double>& moving_from_fixed, Int3 moving_size) const;
};

/// Visits the tiles of one level. If one tile holds it all, that stays loaded from one run to the next.
class TilePass {
 public:
  TilePass(const ImagePair& pair, int level, const PassShape& shape, const Affine& pose);

  const std::vector<Tile>& tiles() const { return tiles_; }
  using Visit = std::function<void(PairTile&)>;
  void run(const Deformation& deformation, const Visit& visit);

 private:
  Box moving_box(const Tile& tile, const Affine& linear, const Floats& nodes) const;

  const ImagePair& pair_;
  int level_, slack_;
  std::vector<Tile> tiles_;
  std::optional<PairTile> loaded_;
};

}  // namespace volmatch
