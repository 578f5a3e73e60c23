#include "core/registration/guides/guided_start.h"

#include <algorithm>

#include "core/compute/filters.h"
#include "core/fields/tally.h"
#include "core/registration/guides/landmarks.h"
#include "core/registration/guides/point_pose.h"
#include "core/registration/terms/similarity.h"

namespace volmatch {
namespace {

std::vector<PointMatch> with_centres(std::vector<PointMatch> points, const Guidance& guidance, const Grid& fixed,
                                     const Grid& moving) {
  if (guidance.labels) std::ranges::copy(shared_centres(*guidance.labels, fixed, moving), std::back_inserter(points));
  return points;
}

double median_volume(const LabelMap& map) {
  std::vector<double> voxels;
  for (const Structure& structure : map.structures()) voxels.push_back(double(structure.voxels));
  return quantile(voxels, 0.5) * std::abs(map.grid().physical_from_index.linear.determinant());
}

double rms_miss(const Affine& pose, std::span<const PointMatch> points) {
  double sum = 0;
  for (const PointMatch& match : beyond_pose(pose, points)) sum += squared(length(match.to - match.from));
  return std::sqrt(sum / double(points.size()));
}

double coarse_gain(const ImagePair& pair, const Deformation& deformation) {
  return measure_agreement(pair, deformation, 1 + pair.fixed.first_level_within(pair.tuning.most_texture_voxels))
      .gain();
}

/// A few points on one organ that has moved say little about the rest, so the images decide unless they are far off.
bool is_better_pose(const ImagePair& pair, const Affine& of_points, const Affine& of_images,
                    std::span<const PointMatch> points) {
  const Grid grid = pair.fixed.grid(0);
  const double radius = length(grid.size.as<double>() * grid.spacing()) / 2;
  if (rms_miss(of_images, points) > pair.tuning.unreachable_miss * radius) return true;
  return coarse_gain(pair, {of_points}) > coarse_gain(pair, {of_images});
}

}  // namespace

RegistrationSettings with_guidance_applied(RegistrationSettings settings, const Grid& fixed, const Grid& moving,
                                           bool needs_start) {
  if (!settings.guidance) return settings;
  const Guidance& guidance = *settings.guidance;
  settings.guidance_size = guidance.size();
  if (guidance.bodies)
    settings.guidance_size.longest_voxel = std::cbrt(median_volume(*guidance.bodies) / settings.tuning.body_voxels);
  if (settings.initial_field) return settings;
  const double voxel = finest_spacing(fixed);
  const auto pose_with = [&](std::vector<PointMatch> landmarks) {
    const std::vector<PointMatch> points = with_centres(std::move(landmarks), guidance, fixed, moving);
    return points.empty() ? settings.start() : pose_of_points(settings.start(), points, settings.model, voxel);
  };
  const auto magnification_of = [&](const Affine& pose) {
    const double scale = std::cbrt(pose.linear.determinant());
    return greater(scale, 1 / scale) >= settings.tuning.least_magnification ? scale : 1;
  };
  if (!needs_start && magnification_of(pose_with(guidance.landmarks)) == 1) return settings;
  const Affine pose = pose_with(without_places(
      guidance.landmarks, find_contradicted(settings.start(), guidance.landmarks, voxel, settings.tuning)));
  settings.guidance_size.magnification = magnification_of(pose);
  if (pose != settings.start() && (needs_start || magnification_of(pose) != 1))
    settings.initial = MotionModel(settings, fixed, settings.start()).clamp(pose);
  return settings;
}

GuidedStart::GuidedStart(const ImagePair& pair, const Grid& fixed, const Grid& moving,
                         const RegistrationSettings& settings, const MotionModel& motion, FoundPose& pose) {
  const Guidance& guidance = *settings.guidance;
  doubt_landmarks(pair, guidance.landmarks, pose.linear);
  trusted_ = without_places(guidance.landmarks, doubted_);
  points_ = with_centres(trusted_, guidance, fixed, moving);
  if (!points_.empty() && !settings.initial_field) {
    const Model model = motion.along() ? Model::kRigid : motion.model();
    // Among structures that look alike, a wide search can end on the wrong ones.
    if (pose.searched_widely && rms_miss(pose.linear, points_) > rms_miss(motion.start(), points_))
      pose = {.linear = motion.start(), .is_from_guidance = true};
    const Affine own = motion.clamp(pose_of_points(pose.linear, points_, model, pair.fixed.spacing()));
    if (own != pose.linear && is_better_pose(pair, own, pose.linear, points_))
      pose = {.linear = own, .is_from_guidance = true};
  }
  const double voxel = pair.fixed.spacing();
  const std::optional<double> disagreement =
      disagreement_of(pose.linear, points_, voxel, pair.tuning.least_doubted_voxels * voxel);
  if (disagreement && *disagreement <= pair.tuning.most_disagreement) pose.disagreement_of_guides = disagreement;
}

void GuidedStart::doubt_landmarks(const ImagePair& pair, std::span<const PointMatch> landmarks, const Affine& pose) {
  const double voxel = pair.fixed.spacing();
  const std::vector<std::size_t> contradicted = find_contradicted(pose, landmarks, voxel, pair.tuning);
  if (contradicted.empty()) return;
  std::vector<PointMatch> suspects(contradicted.size());
  std::ranges::transform(contradicted, suspects.begin(), [&](std::size_t place) { return landmarks[place]; });
  const std::vector<PointMatch> others = without_places(landmarks, contradicted);
  const Affine of_others = others.empty() ? pose : pose_of_points(pose, others, Model::kAffine, voxel);
  const std::vector<double> correlations = correlate_around(pair, of_others.linear, suspects);
  for (std::size_t index = 0; index < suspects.size(); ++index) {
    if (correlations[index] < pair.tuning.vouching_correlation) doubted_.push_back(contradicted[index]);
  }
}

std::shared_ptr<const Term> GuidedStart::landmark_term() const {
  return trusted_.empty() ? nullptr : std::make_shared<LandmarkTerm>(trusted_);
}

void GuidedStart::bend(const Pyramid& fixed, Deformation& start) const {
  if (points_.empty()) return;
  // Structures may move each by itself, and no anchor would pull their centres the rest of the way.
  const bool has_centres = points_.size() > trusted_.size();
  Field bent = field_of_spline(fixed, PointSpline::near(beyond_deformation(fixed, start, points_),
                                                        has_centres ? std::optional(kLightSmoothing) : std::nullopt));
  if (start.field.nodes)
    bent = {combine(start.field.nodes, 1, bent.on_level(start.field.level, fixed).nodes, 1), start.field.level};
  start.field = std::move(bent);
}

bool outdoes_its_pose(const ImagePair& pair, const Deformation& bent) {
  return bent.field.nodes && coarse_gain(pair, bent) > pair.tuning.decisive_bend * coarse_gain(pair, {bent.linear});
}

std::shared_ptr<const LabelTerm> add_labels(Problem& problem, const RegistrationSettings& settings) {
  if (!settings.guidance || !settings.guidance->labels) return nullptr;
  auto term = std::make_shared<const LabelTerm>(problem.images, *settings.guidance->labels);
  problem.terms.push_back(term);
  return term;
}

}  // namespace volmatch
