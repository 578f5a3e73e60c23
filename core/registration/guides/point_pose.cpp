#include "core/registration/guides/point_pose.h"

#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <numeric>

#include "core/fields/tally.h"
#include "core/registration/guides/point_spline.h"

namespace volmatch {
namespace {

/// Enough to tell the usual miss, and so few that the time grows only with the number of points.
constexpr std::size_t kPointsInGroup = 64;

/// The means of some matches, and the sums of products about them.
struct PointMoments {
  PointMatch mean;
  Mat3<double> spread{{}, {}, {}}, products{{}, {}, {}};

  explicit PointMoments(std::span<const PointMatch> matches) {
    const auto points = double(matches.size());
    for (const PointMatch& match : matches) mean = {mean.from + match.from / points, mean.to + match.to / points};
    for (const PointMatch& match : matches) {
      spread = spread + Mat3<double>::outer(match.from - mean.from, match.from - mean.from);
      products = products + Mat3<double>::outer(match.to - mean.to, match.from - mean.from);
    }
  }
  Affine with(const Mat3<double>& linear) const { return {linear, mean.to - linear * mean.from}; }
};

double squared_misses(const Affine& map, std::span<const PointMatch> matches) {
  double sum = 0;
  for (const PointMatch& match : matches) sum += squared(length(map(match.from) - match.to));
  return sum;
}

std::vector<PointMatch> members_of(std::span<const PointMatch> matches, std::span<const std::size_t> places) {
  std::vector<PointMatch> members;
  for (const std::size_t place : places) members.push_back(matches[place]);
  return members;
}

/// Takes the most surprising match out of `group` for as long as the rest miss it far more than each other. Returns
/// those that it took.
std::vector<std::size_t> take_contradicted(std::span<const PointMatch> matches, std::vector<std::size_t> group,
                                           std::size_t fewest_left, double voxel, const Tuning& tuning) {
  std::vector<std::size_t> taken;
  PointSpline spline = PointSpline::through(members_of(matches, group), kLightSmoothing);
  while (group.size() > greater(fewest_left, 2 * taken.size() + 2)) {
    const auto worst = std::ranges::max_element(spline.surprises) - spline.surprises.begin();
    const double miss = spline.misses[worst];
    const std::size_t place = group[worst];
    group.erase(group.begin() + worst);
    spline = PointSpline::through(members_of(matches, group), kLightSmoothing);
    std::vector<double> misses = spline.misses;
    if (!(miss > greater(tuning.doubted_miss * quantile(misses, 0.5), tuning.least_doubted_voxels * voxel))) break;
    taken.push_back(place);
  }
  return taken;
}

}  // namespace

std::vector<PointMatch> beyond_pose(const Affine& pose, std::span<const PointMatch> matches) {
  std::vector<PointMatch> rest(matches.size());
  std::ranges::transform(matches, rest.begin(), [back = pose.inverse()](const PointMatch& match) {
    return PointMatch{match.from, back(match.to)};
  });
  return rest;
}

Affine pose_of_points(const Affine& pose, std::span<const PointMatch> matches, Model model, double voxel) {
  const std::vector<PointMatch> rest = beyond_pose(pose, matches);
  const PointMoments moments(rest);
  const double coordinates = 3 * double(rest.size());
  // Generalised cross-validation: the error to be expected at another point.
  const auto expected_error = [&](const Affine& map, int parameters) {
    return (squared_misses(map, rest) + coordinates * squared(voxel)) / squared(coordinates - parameters + 1);
  };
  Affine best;
  double least_error = expected_error(best, 0) / 2;
  const auto consider = [&](const Mat3<double>& linear, int parameters, int spare_coordinates) {
    if (coordinates < parameters + spare_coordinates || !(linear.determinant() > 0)) return;
    if (const double error = expected_error(moments.with(linear), parameters); error < least_error / 2)
      best = moments.with(linear), least_error = error;
  };
  const auto scaled = [&](const Mat3<double>& turn) {
    return turn * ((turn.transposed() * moments.products).trace() / moments.spread.trace());
  };
  // Points near a line or a plane leave some turns and stretches to their noise, so these are drawn toward none.
  constexpr double kUsualTurn = 0.5, kUsualStretch = 0.2;
  const double variance =
      squared(voxel) +
      squared_misses(moments.with(scaled(nearest_rotation(moments.products))), rest) / greater(coordinates - 7, 1.0);
  const Mat3<double> turn = nearest_rotation(
      moments.products + Mat3<double>{} * (std::isfinite(variance) ? variance / squared(kUsualTurn) : 1));
  consider({}, 3, 0);
  if (model >= Model::kRigid) consider(turn, 6, 0);
  if (model >= Model::kAffine) {
    consider(scaled(turn), 7, 2);
    const double ridge = variance / squared(kUsualStretch);
    consider((moments.products + scaled(turn) * ridge) * (moments.spread + Mat3<double>{} * ridge).inverse(), 12, 6);
  }
  return best == Affine{} ? pose : pose * best;
}

std::optional<double> disagreement_of(const Affine& pose, std::span<const PointMatch> matches, double voxel,
                                      double tolerance) {
  if (matches.size() < 3) return {};
  const std::vector<PointMatch> rest = beyond_pose(pose_of_points(pose, matches, Model::kAffine, voxel), matches);
  std::vector<double> misses =
      PointSpline::through(members_of(rest, group_by_place(rest, kPointsInGroup)[0]), kLightSmoothing).misses;
  const double miss = quantile(misses, 0.5);
  return miss <= tolerance ? 0
                           : miss / std::sqrt(PointMoments(rest).spread.trace() / double(rest.size()) + squared(voxel));
}

std::vector<std::size_t> find_contradicted(const Affine& pose, std::span<const PointMatch> matches, double voxel,
                                           const Tuning& tuning) {
  if (matches.empty()) return {};
  const Affine own = pose_of_points(pose, matches, Model::kAffine, voxel);
  const std::vector<PointMatch> rest = beyond_pose(own, matches);
  // A pose that was fitted to the points takes three of them.
  const std::size_t fewest_left = own == pose ? 2 : 4;
  std::vector<std::vector<std::size_t>> groups = group_by_place(matches, kPointsInGroup);
  tbb::parallel_for_each(groups, [&](std::vector<std::size_t>& group) {
    group = take_contradicted(rest, group, fewest_left, voxel, tuning);
  });
  std::vector<std::size_t> places;
  for (const std::vector<std::size_t>& taken : groups) places.insert(places.end(), taken.begin(), taken.end());
  std::ranges::sort(places);
  if (disagreement_of(pose, without_places(matches, places), voxel, tuning.least_doubted_voxels * voxel) >
      tuning.most_disagreement) {
    places.resize(matches.size());
    std::iota(places.begin(), places.end(), 0);
  }
  return places;
}

std::vector<PointMatch> without_places(std::span<const PointMatch> matches, std::span<const std::size_t> places) {
  std::vector<PointMatch> kept;
  for (std::size_t place = 0; place < matches.size(); ++place) {
    if (!std::ranges::binary_search(places, place)) kept.push_back(matches[place]);
  }
  return kept;
}

}  // namespace volmatch
