// The two working images, and passes over them in tiles.
#pragma once

#include <optional>

#include "core/progress.h"
#include "core/registration/warp/deformation.h"
#include "core/registration/warp/moving_image.h"
#include "core/registration/warp/static_pattern.h"

namespace volmatch {

/// The image at x + share · field(x), for a field at each of its voxels. Its outer voxels repeat.
Floats warp_within(const Floats& image, const Floats& field, float share);

struct ImagePair {
  const Pyramid &fixed, &moving;
  const Tuning& tuning;
  /// If set, tiles of its level show the images without it.
  const StaticPattern* pattern = nullptr;
  /// Further channels that show the same motion, on the same grids.
  std::vector<ImagePair> further{};
  /// If set, signal has piled up in the fixed image where the field compresses it along this axis. Tiles undo that.
  std::optional<int> piling_axis{};

  const Tiler& tiler() const { return fixed.tiler(); }
  Executor& device() const { return tiler().device(); }
  /// For a pair with neither further channels nor piled-up signal.
  ImagePair exchanged() const { return {moving, fixed, tuning, pattern}; }
  ImagePair without(const StaticPattern* found) const { return {fixed, moving, tuning, found, further, piling_axis}; }
  ImagePair first_channel() const { return {fixed, moving, tuning, pattern, {}, piling_axis}; }
  ImagePair piled_along(std::optional<int> axis) const;

  /// The warped moving image of `level`, in the store.
  Floats warp(const Deformation& deformation, int level) const;
  /// The pooled descriptors of the warped moving image of `level`, in the store.
  Descriptors describe_moving(const Deformation& deformation, int level, int pooling) const;
};

/// The part of one image that a tile's voxels go to, on the device. It is read when first needed.
class TileSide {
 public:
  TileSide(const Pyramid& pyramid, int level, const Box& box, const StaticPattern* pattern)
      : pyramid_(pyramid), level_(level), box_(box), pattern_(pattern) {}

  const Box& box() const { return box_; }
  const Floats& values();
  /// As a function of the voxels of `grid`, which `linear` takes there.
  template <bool Cubic>
  MovingImage<Cubic> seen_from(const Grid& grid, const Affine& linear);
  void release() { values_ = {}, coefficients_ = {}; }

 private:
  Floats read() const;

  const Pyramid& pyramid_;
  int level_;
  Box box_;
  const StaticPattern* pattern_;
  Floats values_, coefficients_;
};

/// A box of one level of the fixed grid, with what both images show there under a deformation, on the device.
class PairTile : public Tile {
 public:
  /// It takes over what an `earlier` tile with the same `moving_box` has made of the moving images.
  PairTile(const ImagePair& pair, int level, const Tile& tile, const Box& fixed_box, const Box& moving_box,
           PairTile* earlier = nullptr);

  /// Set for each pass. The nodes are on the next coarser level or at every voxel, and empty if there is no field.
  Affine linear;
  Floats nodes;
  Frame frame = Frame::kFixed;
  /// A pass may leave those of the unmoved fixed image here for the next.
  std::vector<DescriptorSlab> fixed_descriptors;

  const ImagePair& pair() const { return pair_; }
  int level() const { return level_; }
  /// Where the tile's nodes lie in space.
  Grid node_grid() const { return pair_.fixed.grid(level_ + 1).cropped(box.coarser(1)); }
  /// The voxels of each image that the tile can reach.
  const Box& fixed_box() const { return fixed_.box(); }
  const Box& moving_box() const { return moving_.box(); }
  /// Gives the same tile of a further channel the deformation that this one now has, and returns it.
  PairTile& update_further(std::size_t channel);
  Floats fixed();
  Floats fixed_cubic();
  /// The moving image on the tile's box.
  Floats warp();
  Floats warp_cubic();
  /// In the midway frame, either image under other nodes.
  Floats fixed_under(const Floats& field);
  Floats moving_under(const Floats& field);
  /// Without the field. It lasts as long as the tile.
  MovingImage<false> moving();
  /// Frees what is kept for the next warp.
  void release_images() { fixed_.release(), moving_.release(); }

 private:
  /// The image at x + share · field(x).
  template <bool Cubic>
  Floats follow(const MovingImage<Cubic>& image, const Floats& field, float share) const;
  /// The fixed `image` with the brightness that it would have without the compression by `field`.
  Floats unpiled(Floats image, const Floats& field) const;

  const ImagePair& pair_;
  int level_;
  TileSide fixed_, moving_;
  std::vector<PairTile> further_;
};

struct PassShape {
  int halo;
  int granule;
  int bytes_per_voxel;  ///< Of the fixed box, beside the slabs.
  /// How far past the places that the field gives the moving image is read.
  int slack;
  SlabShape slabs{};
  /// For a cubic pass that has no room for the spline of a whole image.
  bool reads_boxes = false;
  /// In the midway frame, the fixed image is read as far as the moving one.
  bool is_midway = false;

  /// With room for the images, descriptors and equations of so many further channels.
  PassShape with_channels(int further) const;
  /// Without the moving image.
  std::int64_t bytes(Int3 size) const;
  /// For a pose under which a fixed voxel's sides are the columns of `moving_from_fixed`.
  TileShape for_pose(const Mat3<double>& moving_from_fixed, Int3 moving_size) const;
};

/// Visits the tiles of one level. If one tile holds it all, that stays loaded from one run to the next. Images on the
/// device are sampled where they lie, and all tiles and runs then share the moving one's spline.
class TilePass {
 public:
  /// The tiles have room for the deformation's turn, and for its field if that has a node at every voxel.
  TilePass(const ImagePair& pair, int level, const PassShape& shape, const Deformation& deformation);

  int level() const { return level_; }
  const std::vector<Tile>& tiles() const { return tiles_; }
  using Visit = std::function<void(PairTile&)>;
  void run(const Deformation& deformation, const Visit& visit);
  /// Frees what is kept for the next run.
  void release() { loaded_.reset(); }

 private:
  /// The box of `side` that a tile with these nodes reads at linear(x + share · nodes(x)).
  Box box_in(const Pyramid& side, const Grid& node_grid, const Affine& linear, const Floats& nodes, float share) const;

  const ImagePair& pair_;
  int level_, slack_;
  bool reads_whole_;
  std::vector<Tile> tiles_;
  std::optional<PairTile> loaded_;
};

}  // namespace volmatch
