#include "core/registration/whole_fit.h"

#include <algorithm>

#include "core/geometry/reach.h"
#include "core/registration/motion/starting_field.h"

namespace volmatch {
namespace {

/// Inverts the start if the plan has exchanged the fixed and the moving volume.
RegistrationSettings as_led(RegistrationSettings settings, const Plan& plan) {
  if (settings.initial) settings.initial = plan.as_given(*settings.initial);
  return settings;
}

/// The pose of the volume that leads, from the images of the first channel alone.
FoundPose pose_of_images(const WholePair& whole, const RegistrationSettings& given, const Progress& progress) {
  whole.tiler().device().reserve(whole.tiler().working_bytes());
  const RegistrationSettings settings = as_led(given, whole.plan());
  const ImagePair images = whole.images(progress);
  if (settings.initial_field) return {starting_deformation(images.fixed, settings).linear};
  if (settings.guidance_size.magnification != 1) return {.linear = settings.start(), .is_from_guidance = true};
  return find_pose(images, {settings, images.fixed.grid(0), settings.start()}, settings);
}

}  // namespace

Deformation WholeFit::posed(const Pyramid& fixed, const RegistrationSettings& settings) const {
  Deformation start{pose.linear};
  if (!guided || settings.model != Model::kDeformable || settings.along) return start;
  guided->bend(fixed, start);
  if (start.field.nodes) start.field = start.field.on_level(1, fixed);
  return start;
}

std::optional<FoundPose> choose_first_channel(Executor& executor, std::vector<PreparedPair>& channels,
                                              const RegistrationSettings& settings, const Progress& progress) {
  if (channels.size() == 1) return std::nullopt;
  std::vector<FoundPose> poses;
  poses.reserve(channels.size());
  for (const PreparedPair& channel : channels) {
    poses.push_back(
        pose_of_images({executor, {channel}, settings}, settings, progress.step(poses.size(), channels.size())));
    if (poses.back().score >= settings.tuning.clearly_right) break;
  }
  const auto best = std::ranges::max_element(poses, {}, &FoundPose::merit) - poses.begin();
  std::rotate(channels.begin(), channels.begin() + best, channels.begin() + best + 1);
  return poses[best];
}

WholeFit fit_whole(WholePair& whole, const std::optional<FoundPose>& found, RegistrationSettings& settings,
                   const Progress& progress) {
  FoundPose pose = found ? *found : pose_of_images(whole, settings, progress.part(0, 0.1));
  Deformation start = starting_deformation(whole.images().fixed, as_led(settings, whole.plan()));
  const Affine given = start.linear;
  const MotionModel motion(settings, whole.images().fixed.grid(0), given);
  std::optional<GuidedStart> guided;
  if (settings.guidance && settings.guidance->steers()) {
    const PreparedPair& inputs = whole.channels()[0];
    guided.emplace(whole.images(), inputs.fixed->source().grid(), inputs.moving->source().grid(), settings, motion,
                   pose);
    if (auto term = guided->landmark_term()) settings.terms.push_back(std::move(term));
  }
  start.linear = pose.linear;
  whole.hide_backgrounds(pose.linear);

  Problem problem = Problem::of(whole.images(progress.part(0.1, 0.15)), settings, given);
  const std::shared_ptr<const LabelTerm> labels = add_labels(problem, settings);
  if (guided && motion.deforms()) {
    guided->bend(problem.images.fixed, start);
    pose.is_from_guidance |= outdoes_its_pose(problem.images, start);
  }
  if (start.field.nodes) motion.project(start.field.nodes);
  Plan plan = whole.plan();
  plan_steps(problem.images.fixed, motion, pose, settings, plan);
  progress(0.15);
  Fit fit = fit_pair(problem, std::move(plan), std::move(start), progress.part(0.15, 1));
  pose.is_at_limit = motion.is_at_limit(motion.deforms() ? pose.linear : fit.deformation.linear);
  pose.linear = fit.plan.as_given(pose.linear);
  std::vector<double> overlaps = labels ? labels->overlaps(problem.images, fit.deformation) : std::vector<double>();
  return {pose, std::move(fit), std::move(guided), std::move(overlaps)};
}

Verdict judge_fit(const ImagePair& pair, const RegistrationSettings& settings, const FoundPose& pose,
                  const Deformation& fitted, const Grid& region) {
  if (settings.is_start_proven) return {};
  // A region's pose is that of its surroundings, and says nothing about the region itself.
  const bool is_own_pose = !settings.region || settings.model != Model::kDeformable ||
                           box_under(region, pair.fixed.grid(0)).size == pair.fixed.size(0);
  Signs signs{.texture = weigh_texture(pair, fitted, region),
              .margin = is_own_pose ? margin_of(pose, pair.tuning) : std::nullopt,
              .turn_degrees = is_own_pose ? pose.turn_degrees : 0};
  // Two subjects may agree only once one is deformed, also where only a linear map is wanted.
  if (signs.score(pair.tuning) < 0 && !pose.disagreement_of_guides && !fitted.field.nodes) {
    Deformation matched{fitted.linear};
    for (const BlockLevel& level : block_levels(pair.fixed.size(0), settings))
      match_blocks(pair, level, std::nullopt, matched);
    signs.texture = weigh_texture(pair, matched, region);
  }
  return judge(signs, pose, pair.tuning);
}

Outcome supported_outcome(const ImagePair& pair, const RegistrationSettings& settings, const WholeFit& whole,
                          const Verdict& verdict) {
  const Fit& fit = whole.fit;
  if (settings.force || settings.is_start_proven) return Outcome::kFit;
  if (!verdict.matched()) return Outcome::kStart;
  // Labels support a field by themselves.
  if (settings.guidance && settings.guidance->labels) return Outcome::kFit;
  if (fit.precision && fit.precision->does_harm) return Outcome::kPose;
  const bool is_proven =
      !fit.deformation.field.nodes ||
      is_field_proven(pair, whole.pose, whole.posed(pair.fixed, settings), fit.deformation, fit.precision.has_value());
  return is_proven ? Outcome::kFit : Outcome::kPose;
}

}  // namespace volmatch
