// What may move: the model, and how far the pose may lie from the start.
#pragma once

#include "core/registration/settings.h"

namespace volmatch {

class MotionModel {
 public:
  /// `fixed` is the grid over which `settings.max_shift` holds. `start` is the linear part of where the fit starts.
  MotionModel(const RegistrationSettings& settings, const Grid& fixed, const Affine& start)
      : model_(settings.model), max_shift_(settings.max_shift), fixed_(fixed), start_(start) {}

  Model model() const { return model_; }
  bool deforms() const { return model_ == Model::kDeformable; }
  bool turns() const { return model_ != Model::kTranslation; }
  bool scales() const { return model_ >= Model::kAffine; }
  const Affine& start() const { return start_; }

  bool allows(const Affine& pose) const { return !max_shift_ || largest_shift(pose) <= *max_shift_; }
  /// The allowed pose that lies furthest on the way from the start to `pose`.
  Affine clamp(const Affine& pose) const;
  /// Whether the pose has left the start, and gone as far as it may.
  bool is_at_limit(const Affine& pose) const { return max_shift_ > 0.0 && largest_shift(pose) > 0.999 * *max_shift_; }

 private:
  double largest_shift(const Affine& pose) const;

  Model model_;
  std::optional<double> max_shift_;
  Grid fixed_;
  Affine start_;
};

}  // namespace volmatch
