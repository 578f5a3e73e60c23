// Both images of a tile in the midway frame, while refinement changes the field.
#pragma once

#include "core/registration/decisions.h"
#include "core/registration/refine/data_terms.h"

namespace volmatch {

/// Each change of the field moves only one image, and the next change the other, which halves the warping and the
/// describing. The place where they meet strays from the middle by less than one change.
class MidwayImages {
 public:
  MidwayImages(const ImagePair& pair, PairTile& tile, const Stiffness& stiffness)
      : pair_(pair), tile_(tile), stiffness_(stiffness) {}

  /// The NormalEquations for the next change of the tile's nodes, as they are now.
  Floats linearise();

 private:
  const ImagePair& pair_;
  PairTile& tile_;
  Stiffness stiffness_;
  int turn_ = 0;
  TermImage fixed_, moving_;
  Floats followed_;  ///< The image that moved last has followed half of this field.
  Floats gains_;
};

}  // namespace volmatch
