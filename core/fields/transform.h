// A map of fixed points to moving points: linear, a displacement field, a formula, or any chain of these.
#pragma once

#include <memory>
#include <vector>

#include "core/fields/formula.h"
#include "core/volume.h"

namespace volmatch {

/// All parts have the same unit. Copies share their fields.
class Transform {
 public:
  /// A field or else a formula, and the linear map that acts after it.
  struct Link {
    std::shared_ptr<const Volume> field;
    Affine then{};
    std::shared_ptr<const Formula> formula{};
    /// Whether the outermost vectors of the field repeat without end, for `warp` and `compose`.
    bool repeats_faces = false;
  };

  Transform(const Affine& linear = {}) : start_(linear) {}
  explicit Transform(Volume&& field) : links_{{std::make_shared<const Volume>(std::move(field))}} {}
  explicit Transform(std::shared_ptr<const Volume> field) : links_{{std::move(field)}} {}
  explicit Transform(const Formula& formula) : links_{{{}, {}, std::make_shared<const Formula>(formula)}} {}
  /// `field` must outlive the result and its copies.
  static Transform borrowing(const Volume& field);
  /// One field whose faces repeat.
  static Transform continued(std::shared_ptr<const Volume> field);

  /// x ↦ next(this(x)).
  Transform then(const Transform& next) const;

  bool is_linear() const { return links_.empty(); }
  /// The linear map that acts first. It is all that a linear transform has.
  const Affine& start() const { return start_; }
  const std::vector<Link>& links() const { return links_; }
  bool has_formula() const;
  bool starts_with_field() const { return !is_linear() && links_[0].field && start_ == Affine{}; }
  bool is_one_field() const { return starts_with_field() && links_.size() == 1 && links_[0].then == Affine{}; }
  /// The fixed points that reach the first field at its nodes. There is no formula before it.
  Grid first_nodes() const;

 private:
  Affine start_;
  std::vector<Link> links_;
};

}  // namespace volmatch
