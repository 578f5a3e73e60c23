// How firmly a field is held together.
#pragma once

namespace volmatch {

struct Stiffness {
  /// The regulariser's weight, as a share of the full one.
  float most = 1;
  /// The share that is left where the field around a node is strained unevenly.
  float where_rough = 1;
  /// From 0 to 1: how far the two images have the same contrast. Only then may the field yield where it is rough.
  float same_modality = 0;
};

}  // namespace volmatch
