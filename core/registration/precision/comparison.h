// Compares the intensities of the fixed and the warped image, for the precision step.
#pragma once

#include "core/registration/precision/wide_gains.h"
#include "core/registration/warp/image_pair.h"

namespace volmatch {

/// What one pass over the pair tells the next.
class Comparison {
 public:
  /// Takes a first look, with linear sampling.
  Comparison(const ImagePair& pair, TilePass& pass, const Deformation& deformation);

  /// Whether what a local gain and offset leave unexplained is noise: small beside the structure, and as large in
  /// quiet places as at edges.
  bool differs_by_noise_alone() const { return is_noise_; }
  /// The shift, in voxels, that would leave as much unexplained at edges as the first look did, beyond the noise.
  float misalignment() const { return misalignment_; }
  /// Before any linearisation: whether the structure is explained, and no window is off by much of a voxel.
  bool is_close_everywhere(float most_misalignment) const;
  /// Two levels above the images, in the store: the share of the voxels that last differed by far more than noise.
  const Floats& outliers() const { return outliers_; }
  /// The usual variance of the residuals, once both images are lightly smoothed.
  float noise_variance() const { return noise_variance_; }
  WideGains gains_for(const Tile& tile) const { return {gains_, tile.box.first / 2}; }

  /// Normal equations for the change of each node, pooled `poolings` times, in the store.
  Floats linearise(const Deformation& deformation, int poolings = 0);

 private:
  struct Residuals;

  void keep_halved(Floats& whole, const Floats& cells, const PairTile& tile) const;
  Residuals learn(const Floats& moments);

  const ImagePair& pair_;
  TilePass& pass_;
  Floats windows_, slopes_, gains_, outliers_;
  float misalignment_ = 0;
  Double3 blur_;  ///< The variance of the fixed image's blur, less that of the warped one.
  float noise_variance_ = 0;
  bool is_explained_ = false, is_noise_ = false;
};

}  // namespace volmatch
