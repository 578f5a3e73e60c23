// How long jobs tell their caller how far they are.
#pragma once

#include <functional>
#include <utility>

namespace volmatch {

class Progress {
 public:
  Progress() = default;
  /// `listener` gets the share of the job that is done, from 0 to 1, on one thread at a time.
  explicit Progress(std::function<void(double)> listener) : listener_(std::move(listener)) {}

  void operator()(double share) const {
    if (listener_) listener_(first_ + share * span_);
  }
  /// The progress of a step that takes the job from share `from` to share `to`.
  Progress part(double from, double to) const {
    Progress part = *this;
    part.first_ = first_ + from * span_;
    part.span_ = (to - from) * span_;
    return part;
  }
  /// The progress of one of `steps` equal steps.
  Progress step(std::size_t index, std::size_t steps) const {
    return part(double(index) / double(steps), double(index + 1) / double(steps));
  }

 private:
  std::function<void(double)> listener_;
  double first_ = 0;
  double span_ = 1;
};

}  // namespace volmatch
