// The SAD of every candidate displacement at every node, a box of nodes at a time.
#pragma once

#include "core/registration/blocks/block_matching.h"
#include "core/search/candidates.h"

namespace volmatch {

using Costs = Image<std::uint16_t>;

class CostVolume {
 public:
  /// The costs are the weighted mean over the channels of `pair`, and over what `guides` describe.
  CostVolume(const ImagePair& pair, TermSpan guides, const BlockLevel& block, const Deformation& deformation);

  Int3 nodes() const { return pair_.fixed.size(block_.level + 1); }
  /// So many nodes at a box's faces lack part of their template.
  int halo() const { return greatest(widenings_); }
  /// Three channels, shortest first, on the device.
  const Floats& candidates() const { return table_; }
  /// The NormalEquations of the guides that describe nothing, in the store. Empty if there are none.
  const Floats& anchors() const { return anchors_; }
  /// On the device, until another box is asked for.
  const Costs& on(const Box& box);

 private:
  Costs cell_costs(const DescribedPair& described, const Box& box) const;

  const ImagePair& pair_;
  BlockLevel block_;
  Candidates candidates_;
  Int3 widenings_;
  Floats table_;
  std::vector<DescribedPair> described_;
  Floats anchors_;
  Box box_;
  Costs costs_;
};

}  // namespace volmatch
