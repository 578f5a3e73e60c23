// Compares the intensities of the fixed and the warped image, for the precision step.
#pragma once

#include "core/registration/precision/wide_gains.h"
#include "core/registration/terms/term.h"

namespace volmatch {

/// What one pass over the pair tells the next. What it says about the images is that of the first channel.
class Comparison {
 public:
  /// Takes a first look, with linear sampling.
  Comparison(const ImagePair& pair, TilePass& pass, const Deformation& deformation);

  /// Whether what a local gain and offset leave unexplained is as large in quiet places as at edges, as noise is.
  bool is_evenly_unexplained() const { return is_even_; }
  /// Whether it is also small beside the structure.
  bool differs_by_noise_alone() const { return is_explained_ && is_even_; }
  /// Whether each linearisation so far has found the residual independent of the gradient, as noise is however strong
  /// it is. A difference in shape leaves a residual that grows with the gradient. False for images that differ little.
  bool leaves_strong_noise() const { return is_noise_alone_; }
  /// The shift, in voxels, that would leave as much unexplained at edges as the first look did, beyond the noise.
  float misalignment() const { return misalignment_; }
  /// Before any linearisation: whether the structure is explained, and no window is off by much of a voxel.
  bool is_close_everywhere(float most_misalignment) const;
  /// Two levels above the images, in the store: the share of their weight that the last residuals cost the voxels.
  const Floats& outliers() const { return outliers_; }
  /// The usual variance of the residuals, once both images are lightly smoothed.
  float noise_variance() const { return noise_variance_; }
  WideGains gains_for(const Tile& tile) const { return {gains_, tile.box.first / 2}; }

  /// `jumps` lies two levels above the images, and is positive near a proved jump.
  void distrust_near(const Floats& jumps) { jumps_ = jumps.shared(); }

  /// Is shown the equations of the nodes of each tile, and may change them.
  using Look = std::function<void(PairTile&, const Floats&)>;
  /// The mean NormalEquations of the nodes around each voxel two levels above the images, in the store. They are
  /// weighted by the inverse of the residuals' variance and summed over the channels, and `guides` are added.
  Floats linearise(const Deformation& deformation, TermSpan guides = {}, const Look& look = {});

 private:
  struct Residuals;
  struct Gathered;

  Comparison(const ImagePair& channel, TilePass& pass) : pair_(channel), pass_(pass) {}
  void look_first(PairTile& tile, Gathered& gathered) const;
  /// Returns the equations of the tile's nodes.
  Floats gather(PairTile& tile, Gathered& gathered);
  /// Learns from a whole pass, and returns its equations.
  Floats conclude(Gathered gathered);
  void keep_halved(Floats& whole, const Floats& cells, const PairTile& tile) const;
  Residuals learn(const Floats& moments);

  const ImagePair& pair_;
  TilePass& pass_;
  std::vector<Comparison> further_;
  Floats windows_, slopes_, gains_, outliers_, jumps_;
  float misalignment_ = 0;
  Double3 blur_;  ///< The variance of the fixed image's blur, less that of the warped one.
  float noise_variance_ = 0;
  bool is_explained_ = false, is_even_ = false, is_noise_alone_ = false;
};

}  // namespace volmatch
