// Samples the residual of a pair on spokes about an axis, once in each image.
#pragma once

#include "core/registration/rings/spoke_layout.h"
#include "core/registration/warp/image_pair.h"

namespace volmatch {

class SpokeSampler {
 public:
  /// The deformation is in the midway frame, or has no field. `layout` must outlive this.
  SpokeSampler(const ImagePair& pair, int level, const Deformation& deformation, const SpokeLayout& layout);

  /// What takes the moving image's values to the fixed one's, which the residual is in.
  float gain() const { return sides_[0].other_gain; }
  /// Those of the layout, with the radius along x.
  Image<Float3> directions(Executor& executor) const;
  /// SpokeSamples in the store, about an axis that may have moved a little.
  Floats sample(const Affine& ring_from_physical) const;

 private:
  /// The pair as one of its images sees it.
  struct Side {
    ImagePair pair;
    Deformation deformation;
    float own_gain, other_gain, offset;
    int first_spoke;
  };
  void sample_side(const Side& side, const Affine& ring_from_physical, Floats& samples) const;

  int level_;
  const SpokeLayout& layout_;
  std::vector<Side> sides_;
};

}  // namespace volmatch
