// What a fit is to solve: for a pair, a region, a brick, a probe or a frame.
#pragma once

#include "core/registration/motion/motion_model.h"
#include "core/registration/terms/image_term.h"

namespace volmatch {

struct Problem {
  ImagePair images;
  MotionModel motion;
  /// The parts of the energy beside the regulariser. The first is that of `images`.
  Terms terms;
  /// A factor on the regulariser.
  float smoothness;

  /// `start` is the linear part of where the fit starts.
  static Problem of(const ImagePair& images, const RegistrationSettings& settings, const Affine& start) {
    Terms terms{std::make_shared<ImageTerm>()};
    terms.insert(terms.end(), settings.terms.begin(), settings.terms.end());
    return {images.piled_along(settings.along),
            {settings, images.fixed.grid(0), start},
            std::move(terms),
            settings.smoothness * (settings.along ? settings.tuning.along_smoothness : 1)};
  }
  /// The terms other than that of the images.
  TermSpan guides() const { return std::span(terms).subspan(1); }
  /// The same problem on other images of the same grids.
  Problem on(const ImagePair& other) const { return {other, motion, terms, smoothness}; }
};

}  // namespace volmatch
