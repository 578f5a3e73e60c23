#include "core/registration/fit/fit.h"

#include "core/registration/fit/field_fit.h"
#include "core/registration/refine/linear_refinement.h"
#include "core/registration/rings/ring_fit.h"

namespace volmatch {
namespace {

Fit fit_linear_model(const Problem& problem, Plan plan, Affine linear) {
  const MotionModel& motion = problem.motion;
  const LinearIterations iterations = plan.linear_iterations;
  const auto refine = [&](const ImagePair& images, int level, const Affine& from) {
    return motion.clamp(refine_linear(problem.on(images), level, motion.model(),
                                      level > 0 ? iterations.coarse : iterations.fine, from));
  };
  const ImagePair& images = problem.images;
  const int finest = images.fixed.first_level_within(images.tuning.most_linear_voxels);
  for (int level = plan.block_levels.front().level - 1; level >= finest; --level)
    linear = refine(images, level, linear);

  plan.block_levels.clear();
  Fit fit{{linear}, std::move(plan)};
  fit.rings = refit_without_rings(images, finest, fit.deformation, [&](const ImagePair& clean, Deformation& trial) {
    trial.linear = refine(clean, finest, trial.linear);
  });
  Affine& result = fit.deformation.linear;
  fit.precision =
      refine_linear_precisely(problem.on(images.without(fit.rings.get())), finest, iterations.precise, result);
  result = motion.clamp(result);
  return fit;
}

Fit fit_field(FieldFit fit, const Progress& progress) {
  if (fit.plan().first_step == Step::kPrecision && fit.refine_precisely()) return fit.result();

  if (fit.plan().first_step == Step::kBlocks) {
    fit.match_blocks();
    if (fit.restart_under_large_strain()) fit.match_blocks();
  }
  progress(0.2);

  fit.choose_stiffness();
  fit.refine(1, progress.part(0.2, 0.3));
  // The precision step would replace what the full resolution adds.
  if (fit.refine_precisely_if_close()) return fit.result();

  fit.refine(0, progress.part(0.3, 0.8));
  if (fit.plan().last_step >= Step::kRings) fit.remove_rings();
  if (fit.plan().last_step < Step::kPrecision) return fit.midway_result();

  if (!fit.refine_precisely()) fit.add_detail();
  return fit.result();
}

}  // namespace

Fit fit_pair(const Problem& problem, Plan plan, Deformation start, const Progress& progress) {
  if (!problem.motion.deforms()) return fit_linear_model(problem, std::move(plan), start.linear);
  return fit_field({problem, std::move(plan), std::move(start)}, progress);
}

}  // namespace volmatch
