// Samples the residual of a pair on spokes about an axis, once in each image.
#pragma once

#include "core/registration/warp/image_pair.h"

namespace volmatch {

/// For each of the spokes of SpokeSamples.
Image<Float3> spoke_directions(Executor& executor);

class SpokeSampler {
 public:
  /// The deformation is in the midway frame, or has no field. The samples cover the rings about the given axis.
  SpokeSampler(const ImagePair& pair, int level, const Deformation& deformation, const Affine& ring_from_physical);

  /// What takes the moving image's values to the fixed one's, which the residual is in.
  float gain() const { return sides_[0].other_gain; }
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
  Int3 size_;
  std::vector<Side> sides_;
};

}  // namespace volmatch
