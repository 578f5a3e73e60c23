// Gives a processor as much of a transform's fields as one tile of the output needs.
#pragma once

#include "core/fields/chain.h"
#include "core/fields/transform.h"
#include "core/fields/workspace.h"

namespace volmatch {

class StagedChain {
 public:
  /// `transform` must outlive this, and has no formula.
  StagedChain(Executor& executor, const Transform& transform, const Grid& grid, const Box& tile);

  /// Takes the fields whole if they fit beside `other_bytes`. Returns whether the budget was enough.
  bool load(TileBudget& budget, std::int64_t other_bytes = 0);
  /// Through the fields that are loaded, and then through `last`. It holds until the next call.
  Chain chain(const Affine& last = {});
  /// The voxels of `target` that interpolation reads at the end of that chain.
  Box reach(const Grid& target);

 private:
  Executor& executor_;
  const Transform& transform_;
  Grid grid_;
  Box tile_;
  std::vector<StagedBox> fields_;
  Image<Chain::Link> links_;
};

}  // namespace volmatch
