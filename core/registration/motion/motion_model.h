// What may move: the model, how far the pose may lie from the start, and the directions of the field.
#pragma once

#include "core/compute/image.h"
#include "core/registration/settings.h"

namespace volmatch {

class MotionModel {
 public:
  /// `fixed` is the grid over which `settings.max_shift` holds. `start` is the linear part of where the fit starts.
  MotionModel(const RegistrationSettings& settings, const Grid& fixed, const Affine& start)
      : model_(settings.model), max_shift_(settings.max_shift), along_(settings.along), fixed_(fixed), start_(start) {}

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

  /// The one axis of the fixed grid along which the field may move points, if it is so bound.
  std::optional<int> along() const { return along_; }
  /// Takes what is not allowed out of a field, where it lies.
  void project(const Floats& field) const;
  /// Likewise for NormalEquations, which then ask only for what is allowed.
  void project_equations(const Floats& equations) const;

 private:
  double largest_shift(const Affine& pose) const;

  Model model_;
  std::optional<double> max_shift_;
  std::optional<int> along_;
  Grid fixed_;
  Affine start_;
};

}  // namespace volmatch
