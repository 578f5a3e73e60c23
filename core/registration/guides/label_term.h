// Draws structures with equal labels onto each other.
#pragma once

#include "core/registration/guides/guidance.h"
#include "core/registration/terms/term.h"

namespace volmatch {

class LabelTerm final : public Term {
 public:
  /// Takes the labels under the images of `pair` into its store, and serves only images on those grids.
  LabelTerm(const ImagePair& pair, const LabelPair& labels);

  AddTo on(PairTile& tile, const Stiffness& stiffness) const override;
  std::optional<DescribedPair> describe(const ImagePair& pair, const Deformation& deformation,
                                        int level) const override;
  /// For each shared structure: the share of it that ends in its partner. NaN if too little of it is in both images.
  std::vector<double> overlaps(const ImagePair& pair, const Deformation& deformation) const;

 private:
  std::size_t structures_;
  LabelImage fixed_, moving_;
};

/// The centres of the structures that both maps have. One that a face of its volume cuts has no telling centre, and
/// is left out.
std::vector<PointMatch> shared_centres(const LabelPair& labels, const Grid& fixed, const Grid& moving);

}  // namespace volmatch
