#include "core/registration/fit/plan.h"

#include "core/registration/detail/detail.h"
#include "core/registration/guides/guidance.h"
#include "core/registration/layout.h"
#include "core/registration/motion/linear_fit.h"

namespace volmatch {
namespace {

/// The method treats both volumes alike, but for the grid that it works on and the start of its searches. Those are
/// the smaller volume's, whichever that is, so that exchanging the volumes gives the inverse map.
bool moving_leads(const Scan& fixed, const Scan& moving, const RegistrationSettings& settings) {
  // These are given on the fixed grid.
  if (settings.model != Model::kDeformable || settings.initial_field || settings.max_shift || settings.patch ||
      settings.search || !settings.terms.empty() || settings.along ||
      (settings.guidance && settings.guidance->steers()))
    return false;
  const auto volume = [](const Grid& grid) {
    return double(grid.voxels()) * std::abs(grid.physical_from_index.linear.determinant());
  };
  const double ratio = volume(moving.usable_grid()) / volume(fixed.usable_grid());
  return std::abs(std::log(ratio)) > 0.01 ? ratio < 1 : moving.smoothness() > fixed.smoothness();
}

LinearIterations linear_iterations_for(Int3 size, const RegistrationSettings& settings) {
  const Tuning& tuning = settings.tuning;
  if (!settings.is_near_start)
    return {.coarse = tuning.coarse_linear_iterations,
            .fine = tuning.fine_linear_iterations,
            .precise = tuning.precise_linear_iterations};
  const bool has_coarse_level = greatest(size) > 2 * tuning.coarsest_steps;
  return {.coarse = tuning.frame_coarse_iterations,
          .fine = tuning.frame_fine_iterations + (has_coarse_level ? 0 : tuning.frame_coarse_iterations),
          .precise = tuning.frame_precise_iterations};
}

}  // namespace

Plan plan_images(const Scan& fixed, const Scan& moving, bool is_large, const RegistrationSettings& settings) {
  const bool is_exchanged = moving_leads(fixed, moving, settings);
  const Scan &first = is_exchanged ? moving : fixed, &second = is_exchanged ? fixed : moving;
  Plan plan{.is_exchanged = is_exchanged,
            .sampling = PairSampling::choose(first, second, settings.tuning, settings.guidance_size.magnification,
                                             settings.guidance_size.longest_voxel)};
  const Int3 first_size = plan.sampling.fixed.working(first.usable_grid()).size,
             second_size = plan.sampling.moving.working(second.usable_grid()).size;
  // A linear model goes no finer than the fixed image's overview in any case, so it need not hold what is finer.
  if (is_large || settings.model != Model::kDeformable)
    plan.whole_level = overview_level(first_size, is_large ? second_size : first_size, settings.bricks);
  return plan;
}

void plan_steps(const Pyramid& fixed, const MotionModel& motion, const FoundPose& pose,
                const RegistrationSettings& settings, Plan& plan) {
  const Tuning& tuning = settings.tuning;
  plan.block_levels = block_levels(fixed.size(0), settings);
  plan.may_skip_last_level = true;
  if (settings.initial_field && settings.is_start_proven) plan.first_step = Step::kRefinement;
  if (settings.resolution) plan.resolution = *settings.resolution / plan.sampling.spacing;
  plan.detail_level = detail_level(fixed.size(0), tuning);
  plan.linear_iterations = linear_iterations_for(fixed.size(0), settings);
  plan.refits_pose = motion.along().has_value();
  // A search from a weak pose would only throw away what the guides have given.
  const bool rests_on_guides = pose.is_from_guidance || (pose.disagreement_of_guides && pose.score < tuning.weak_pose);
  if (settings.initial_field || rests_on_guides) {
    plan.is_affine_start = is_large_strain(pose.linear.linear, tuning);
    return;
  }
  // Where the pose follows an organ, what lies around it is still where the start has it.
  plan.restarts.middle_levels = pose.start_score > tuning.plausible_start * pose.score ? motion.start() : pose.linear;
  // Coarse levels cannot tell the cells of a lattice apart, and the last level can reach only the nearest.
  if (pose.score > tuning.nearly_rigid) plan.restarts.last_level = pose.linear;
  plan.may_restart_affine = pose.score < tuning.unstrained_pose && !motion.along() && !pose.disagreement_of_guides;
}

}  // namespace volmatch
