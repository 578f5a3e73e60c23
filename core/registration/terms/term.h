// A part of the energy that a fit lowers. docs/architecture.md shows how to add one.
#pragma once

#include "core/registration/terms/stiffness.h"
#include "core/registration/warp/image_pair.h"

namespace volmatch {

/// Two images as block matching compares them.
struct DescribedPair {
  Descriptors fixed, moving;
  /// Beside 1 for a channel of the images.
  float weight = 1;
};

class Term {
 public:
  virtual ~Term() = default;

  /// Adds the term's NormalEquations for the next change of a tile's nodes, as the tile then stands. `equations` lies
  /// on the tile's `node_grid`, and is empty while no term has added to it.
  using AddTo = std::function<void(Floats& equations)>;
  /// The result is called once for each iteration on this tile, and may keep what it works out from one to the next.
  /// Several threads may be here at once, with different tiles.
  virtual AddTo on(PairTile& tile, const Stiffness& stiffness) const = 0;

  /// A term whose equations hold only for small moves gives descriptors on the fixed grid of `level` here, in the
  /// store, and block matching searches them too. Block matching follows the equations of any other term.
  virtual std::optional<DescribedPair> describe(const ImagePair& /*pair*/, const Deformation& /*deformation*/,
                                                int /*level*/) const {
    return {};
  }
};

using Terms = std::vector<std::shared_ptr<const Term>>;
using TermSpan = std::span<const std::shared_ptr<const Term>>;

/// For a term that makes an image of its own equations.
void add_equations(Floats& equations, Floats own);

/// The sum of some terms on one tile.
class TileEnergy {
 public:
  TileEnergy(TermSpan terms, PairTile& tile, const Stiffness& stiffness);

  /// Their NormalEquations, added to `equations` unless that is empty.
  Floats linearise(Floats equations = {}) const;

 private:
  std::vector<Term::AddTo> parts_;
};

}  // namespace volmatch
