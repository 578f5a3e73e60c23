#include "core/registration/fit/field_fit.h"

#include "core/registration/blocks/even_strain.h"
#include "core/registration/detail/detail.h"
#include "core/registration/refine/linear_refinement.h"
#include "core/registration/refine/refinement.h"
#include "core/registration/rings/ring_axis.h"
#include "core/registration/rings/ring_fit.h"

namespace volmatch {

void FieldFit::match_blocks() {
  structure_ = {};
  levels_matched_ = 0;
  for (const BlockLevel& level : plan().block_levels) {
    if (level.level == 1 && levels_matched_ > 0 && plan().may_skip_last_level && has_settled()) break;
    // With no field yet, the first search starts from a linear map already.
    const std::optional<Affine> restart = working_.field.nodes ? plan().restarts.at(level.level) : std::nullopt;
    volmatch::match_blocks(problem_.images, level, restart, working_, problem_.guides());
    problem_.motion.project(working_.field.nodes);
    ++levels_matched_;
  }
}

bool FieldFit::has_settled() {
  const double roughness = mean_roughness(problem_.images, working_, structure());
  if (!(roughness < tuning_.settled_roughness)) return false;
  const Stiffness stiffness = volmatch::choose_stiffness(problem_.images, working_, roughness);
  if (stiffness.same_modality == 1) fit_.plan.stiffness = stiffness;
  return stiffness.same_modality == 1;
}

bool FieldFit::restart_under_large_strain() {
  const std::optional<Affine> affine = plan().may_restart_affine ? large_even_strain(problem_, working_) : std::nullopt;
  if (!affine) return false;
  working_ = {*affine};
  fit_.plan.is_affine_start = true;
  fit_.plan.restarts = {.middle_levels = affine, .last_level = affine};
  fit_.plan.stiffness.reset();
  return true;
}

const Floats& FieldFit::structure() {
  if (!structure_) structure_ = survey_pair(problem_.images, working_);
  return structure_;
}

void FieldFit::choose_stiffness() {
  const ImagePair& images = problem_.images;
  working_.field = working_.field.on_level(2, images.fixed);
  if (!plan().stiffness)
    fit_.plan.stiffness = volmatch::choose_stiffness(images, working_, mean_roughness(images, working_, structure()));
  working_ = working_.midway();
}

void FieldFit::refine(int level, const Progress& progress) {
  fit_.deformation = {};
  if (plan().refits_pose) {
    working_.linear =
        problem_.motion.clamp(iterate_linear(problem_, level, Model::kRigid, tuning_.pose_refits, working_));
  }
  refine_field(problem_, level, *plan().stiffness, working_, progress);
}

bool FieldFit::refine_precisely_if_close() {
  const Stiffness& stiffness = *plan().stiffness;
  return plan().last_step >= Step::kPrecision && plan().precision != PrecisionUse::kNever && !plan().ring_axis &&
         stiffness.most == 1 && stiffness.same_modality == 1 && !find_ring_axis(problem_.images, 0, working_) &&
         try_precision(true);
}

void FieldFit::remove_rings() {
  if (!may_share_rings(*plan().stiffness, tuning_)) return;
  const auto refit = [&](const ImagePair& clean, Deformation& trial) {
    refine_field(problem_.on(clean), 0, *plan().stiffness, trial, {});
  };
  fit_.rings = refit_without_rings(problem_.images, 0, working_, refit, plan().ring_axis);
}

Deformation FieldFit::as_given() const {
  const ImagePair& images = problem_.images;
  Deformation fine{working_.linear, working_.field.on_level(lesser(working_.field.level, 1), images.fixed),
                   working_.frame};
  if (fine.frame == Frame::kFixed) return fine;
  return plan().is_exchanged ? fine.backward(images.fixed, images.moving) : fine.forward();
}

bool FieldFit::try_precision(bool needs_close_start) {
  if (plan().precision == PrecisionUse::kNever) return false;
  fit_.deformation = as_given();
  // Averaged voxels are longer, so the filter spans fewer of them. Averaging would otherwise cost resolution.
  const double voxels_in_detail = plan().sampling.is_averaged ? tuning_.oversampled_detail : 1;
  const PrecisionTrial trial{
      .is_forced = plan().precision == PrecisionUse::kAlways,
      .needs_close_start = needs_close_start,
      .stiffness = *plan().stiffness,
      .filter = {
          .resolution = plan().resolution,
          .clean_resolution = tuning_.clean_resolution * std::sqrt(std::sqrt(problem_.smoothness)) / voxels_in_detail}};
  fit_.precision = volmatch::refine_precisely(
      problem_.on(plan().is_exchanged ? clean_images().exchanged() : clean_images()), trial, fit_.deformation);
  return fit_.precision.has_value();
}

void FieldFit::add_detail() {
  working_.field = working_.field.on_level(1, problem_.images.fixed);
  fit_.detail_weight = volmatch::add_detail(problem_.on(clean_images()), structure(), plan().stiffness->same_modality,
                                            plan().detail_level, working_);
  if (fit_.detail_weight > 0) fit_.deformation = {};
}

Fit FieldFit::result() {
  if (!fit_.deformation.field.nodes) fit_.deformation = as_given();
  problem_.motion.project(fit_.deformation.field.nodes);
  std::vector<BlockLevel>& levels = fit_.plan.block_levels;
  levels.erase(levels.begin() + std::ptrdiff_t(levels_matched_), levels.end());
  return std::move(fit_);
}

Fit FieldFit::midway_result() {
  fit_.deformation = std::move(working_);
  return result();
}

}  // namespace volmatch
