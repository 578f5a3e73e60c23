// A witness that the field was not fitted to: how well fine texture agrees, away from outlines.
#pragma once

#include "core/registration/warp/image_pair.h"

namespace volmatch {

struct TextureAgreement {
  double correlation = 0;
  /// Fisher's z of the correlation, times the root of the number of cells that it rests on.
  double significance = 0;
};

class TextureWitness {
 public:
  explicit TextureWitness(const ImagePair& pair) : TextureWitness(pair, usual_level(pair)) {}
  TextureWitness(const ImagePair& pair, int level);
  static int usual_level(const ImagePair& pair) {
    return pair.fixed.first_level_within(pair.tuning.most_texture_voxels);
  }

  /// Under the field as it is at a scale of 2^coarser voxels of the witness. A finer one can fit even unrelated
  /// texture.
  TextureAgreement measure(const Deformation& deformation, int coarser) const;

 private:
  Floats features_of(const Floats& stored, const Pyramid& pyramid) const;

  const ImagePair& pair_;
  int level_;
  Floats fixed_;
};

}  // namespace volmatch
