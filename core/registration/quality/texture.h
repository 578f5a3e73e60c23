// A witness that the field was not fitted to: how well the directions of edges agree.
#pragma once

#include "core/registration/warp/image_pair.h"

namespace volmatch {

struct TextureAgreement {
  double correlation = 0;
  /// Fisher's z of the correlation, times the root of the number of cells that it rests on.
  double significance = 0;
};

struct Testimony {
  TextureAgreement away_from_outlines{}, with_outlines{};
};

class TextureWitness {
 public:
  /// Looks at the images of `level`, where the voxels of `region` lie.
  TextureWitness(const ImagePair& pair, int level, const Grid& region);

  /// Under the field as it is at a scale of 2^coarser voxels of the witness. A finer one can fit even unrelated
  /// texture.
  Testimony measure(const Deformation& deformation, int coarser) const;

 private:
  Floats features_of(const Floats& stored, const Pyramid& pyramid) const;

  const ImagePair& pair_;
  int level_;
  Box cells_;
  Floats fixed_;
};

}  // namespace volmatch
