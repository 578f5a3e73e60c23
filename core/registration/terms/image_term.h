// What the two images of a pair say about the motion.
#pragma once

#include "core/registration/terms/term.h"

namespace volmatch {

/// The difference of the descriptors, plus what a local gain and offset leave of the intensities. The two are one term,
/// since they share the warped images.
class ImageTerm final : public Term {
 public:
  AddTo on(PairTile& tile, const Stiffness& stiffness) const override;
};

}  // namespace volmatch
