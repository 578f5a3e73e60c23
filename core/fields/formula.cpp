#include "core/fields/formula.h"

namespace volmatch {
namespace {

/// In voxels of the domain. It keeps rounding from taking a point on the border out of it.
constexpr double kDomainRounding = 1e-9;

class SmoothMap {
 public:
  SmoothMap(std::function<Double3(Double3)> map, const Grid& domain)
      : map_(std::move(map)),
        domain_(domain),
        index_from_point_(domain.index_from_physical()),
        tolerance_(1e-6 * least(domain.spacing())) {}

  MappedPoint forward(Double3 point) const { return {map_(point), holds(point)}; }

  /// Broyden's method, which takes one value of the map for a step where Newton's takes four. If a step does not help,
  /// the derivative is measured anew, and then the step is halved.
  MappedPoint backward(Double3 target) const {
    constexpr int kMostSteps = 100, kMostFailures = 12;
    Double3 point = target, miss = target - continued(point), step = miss;
    Mat3<double> derivative{};
    for (int steps = 0, failures = 0; steps < kMostSteps && failures < kMostFailures; ++steps) {
      if (length(miss) <= tolerance_) break;
      const Double3 next_miss = target - continued(point + step);
      if (length(next_miss) < length(miss)) {
        const Double3 surprise = (miss - next_miss - derivative * step) / dot(step, step);
        derivative = derivative + Mat3<double>{surprise * step.x, surprise * step.y, surprise * step.z};
        point += step, miss = next_miss, failures = 0;
      } else if (++failures == 1) {
        derivative = derivative_at(point, target - miss);
      }
      step = derivative.inverse() * miss / double(1 << greater(failures - 1, 0));
      if (!std::isfinite(length(step))) step = miss / double(1 << failures);
    }
    return {point, holds(point) && length(miss) <= 100 * tolerance_};
  }

 private:
  Double3 held_within(Double3 index, double margin) const {
    return greater(Double3::all(margin - 0.5), lesser(index, domain_.size.as<double>() - (0.5 + margin)));
  }
  bool holds(Double3 point) const {
    const Double3 index = index_from_point_(point);
    return held_within(index, -kDomainRounding) == index;
  }

  /// The map may jump at its border, which would trap the search. This keeps the border's displacement beyond it.
  Double3 continued(Double3 point) const {
    const Double3 held = domain_.physical_from_index(held_within(index_from_point_(point), kDomainRounding));
    return map_(held) + (point - held);
  }

  Mat3<double> derivative_at(Double3 point, Double3 value) const {
    const double distance = 100 * tolerance_;
    Mat3<double> derivative;
    for (int axis = 0; axis < 3; ++axis)
      derivative[axis] = (continued(point + Double3::unit(axis) * distance) - value) / distance;
    return derivative;
  }

  std::function<Double3(Double3)> map_;
  Grid domain_;
  Affine index_from_point_;
  double tolerance_;
};

}  // namespace

Formula Formula::scaled(double factor) const {
  const auto rescaled = [factor](const std::function<MappedPoint(Double3)>& map) {
    return [=](Double3 point) {
      const MappedPoint mapped = map(point / factor);
      return MappedPoint{mapped.place * factor, mapped.inside};
    };
  };
  return factor == 1 ? *this : Formula{rescaled(forward), rescaled(backward)};
}

Formula formula_of(const std::function<Double3(Double3)>& map, const Grid& domain) {
  const SmoothMap smooth(map, domain);
  return {std::bind_front(&SmoothMap::forward, smooth), std::bind_front(&SmoothMap::backward, smooth)};
}

}  // namespace volmatch
