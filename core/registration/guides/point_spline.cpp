#include "core/registration/guides/point_spline.h"

#include <tbb/parallel_for.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <array>
#include <numeric>

namespace volmatch {
namespace {

/// A spline with this many centres takes about a millisecond. The fit's landmark term still uses every point.
constexpr std::size_t kMostCentres = 128;
constexpr std::array kSmoothings{kLightSmoothing, 0.5, 2.0, 10.0, 100.0};

void split_by_place(std::span<const PointMatch> matches, std::span<std::size_t> members, std::size_t most_members,
                    std::vector<std::vector<std::size_t>>& groups) {
  if (members.size() <= most_members) return void(groups.emplace_back(members.begin(), members.end()));
  Double3 low = matches[members[0]].from, high = low;
  for (const std::size_t index : members)
    low = lesser(low, matches[index].from), high = greater(high, matches[index].from);
  const Double3 extent = high - low;
  const int axis = greatest_axis(extent);
  std::ranges::sort(members, {}, [&](std::size_t index) { return std::pair(matches[index].from[axis], index); });
  split_by_place(matches, members.first(members.size() / 2), most_members, groups);
  split_by_place(matches, members.subspan(members.size() / 2), most_members, groups);
}

std::vector<PointMatch> thinned_matches(std::span<const PointMatch> matches) {
  std::vector<PointMatch> means;
  for (const auto& group : group_by_place(matches, divide_up(matches.size(), kMostCentres))) {
    PointMatch& mean = means.emplace_back();
    for (const std::size_t index : group) {
      mean.from += matches[index].from / double(group.size());
      mean.to += matches[index].to / double(group.size());
    }
  }
  return means;
}

}  // namespace

std::vector<std::vector<std::size_t>> group_by_place(std::span<const PointMatch> matches, std::size_t most_members) {
  std::vector<std::size_t> members(matches.size());
  std::iota(members.begin(), members.end(), 0);
  std::vector<std::vector<std::size_t>> groups;
  split_by_place(matches, members, most_members, groups);
  return groups;
}

PointSpline PointSpline::through(std::span<const PointMatch> matches, double smoothing) {
  const auto size = Eigen::Index(matches.size());
  PointSpline spline;
  Double3 middle;
  for (const PointMatch& match : matches) middle += spline.centres.emplace_back(match.from) / double(size);
  double radius = 1e-9;
  for (const Double3 centre : spline.centres) radius += length(centre - middle) / double(size);

  // A large constant in the kernel leaves the shift all but free, and makes the matrix positive definite.
  const double constant = 1e4 * (1 + smoothing) * radius;
  Eigen::MatrixXd kernel(size, size);
  for (Eigen::Index row = 0; row < size; ++row) {
    for (Eigen::Index column = 0; column < size; ++column)
      kernel(row, column) = constant - length(matches[row].from - matches[column].from);
    kernel(row, row) += smoothing * radius;
  }
  // One column at a time: Eigen cuts up a solve for many by the processor's caches, which would change the rounding.
  const Eigen::LDLT<Eigen::MatrixXd> factors(kernel);
  for (Eigen::Index centre = 0; centre < size; ++centre) {
    const Eigen::VectorXd inverse = factors.solve(Eigen::VectorXd::Unit(size, centre));
    Double3& weight = spline.weights.emplace_back();
    for (Eigen::Index other = 0; other < size; ++other)
      weight += (matches[other].to - matches[other].from) * inverse(other);
    spline.shift += weight * constant;
    // The miss of the spline without this centre has a closed form (Rippa, 1999).
    spline.misses.push_back(length(weight) / inverse(centre));
    spline.surprises.push_back(length(weight) / std::sqrt(inverse(centre)));
  }
  return spline;
}

PointSpline PointSpline::near(std::span<const PointMatch> matches, std::optional<double> smoothing) {
  const std::vector<PointMatch> few = thinned_matches(matches);
  if (smoothing) return through(few, *smoothing);
  std::array<PointSpline, kSmoothings.size()> splines;
  tbb::parallel_for(std::size_t{0}, splines.size(),
                    [&](std::size_t index) { splines[index] = through(few, kSmoothings[index]); });
  // Two points predict each other alike under any smoothing, and then the lightest is to win.
  const auto mean_miss = [&](const PointSpline& spline) {
    return std::accumulate(spline.misses.begin(), spline.misses.end(), 0.0) * (&spline == splines.data() ? 0.99 : 1);
  };
  return *std::ranges::min_element(splines, {}, mean_miss);
}

}  // namespace volmatch
