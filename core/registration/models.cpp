#include "core/registration/models.h"

#include "core/registration/blocks/block_matching.h"
#include "core/registration/blocks/even_strain.h"
#include "core/registration/detail/detail.h"
#include "core/registration/precision/precision.h"
#include "core/registration/refine/linear_refinement.h"
#include "core/registration/refine/refinement.h"
#include "core/registration/rings/ring_axis.h"
#include "core/registration/rings/ring_fit.h"

namespace volmatch {
namespace {

/// Returns what it has learnt of the pair on the way.
Given match_levels(const ImagePair& pair, std::span<const BlockLevel> levels, const Rests& rests,
                   Deformation& deformation, Decisions& decisions) {
  Given learnt;
  decisions.block_levels = 0;
  for (const BlockLevel& level : levels) {
    const bool is_first = &level == levels.data();
    if (level.level == 1 && !is_first) {
      learnt.survey = survey_pair(pair, deformation);
      // In like contrasts, refinement reaches what a smooth field still lacks.
      if (const double roughness = mean_roughness(pair, deformation, learnt.survey);
          roughness < pair.tuning.settled_roughness) {
        const Stiffness stiffness = choose_stiffness(pair, deformation, roughness);
        if (stiffness.likeness == 1) {
          learnt.stiffness = stiffness;
          break;
        }
      }
    }
    match_blocks(pair, level, is_first ? std::nullopt : rests.at(level.level), deformation);
    ++decisions.block_levels;
  }
  return learnt;
}

Given match_all_blocks(const ImagePair& pair, const RegistrationSettings& settings, const FoundPose& pose,
                       Deformation& deformation, Decisions& decisions) {
  const std::vector<BlockLevel> levels = block_levels(pair.fixed.size(0), settings);
  if (deformation.field.nodes) {
    decisions.affine_start = is_large_strain(deformation.linear.linear, pair.tuning);
    return match_levels(pair, levels, {}, deformation, decisions);
  }
  Given learnt = match_levels(pair, levels, Rests::of(pose, settings), deformation, decisions);
  if (pose.score >= pair.tuning.unstrained_pose) return learnt;
  const std::optional<Affine> affine = large_even_strain(pair, deformation, settings.start());
  if (!affine) return learnt;
  decisions.affine_start = true;
  deformation = {*affine};
  return match_levels(pair, levels, {affine, affine}, deformation, decisions);
}

/// Whether the precision step is sure to run from a field that only the half resolution has refined. It would then
/// replace what the full one adds. Rings can be told from a round sample's misfit only there.
bool suits_precision(const ImagePair& pair, const Stiffness& stiffness, const Given& given,
                     const Deformation& deformation) {
  return given.allows_precision && !given.ring_axis && stiffness.most == 1 && stiffness.likeness == 1 &&
         is_close_everywhere(pair, 0, deformation, pair.tuning.most_misalignment) &&
         !find_ring_axis(pair, 0, deformation);
}

}  // namespace

Rests Rests::of(const FoundPose& pose, const RegistrationSettings& settings) {
  // Where the pose follows an organ, what lies around it is still where the start has it.
  const bool start_is_plausible = pose.start_score > settings.tuning.plausible_start * pose.score;
  // Coarse levels cannot tell the cells of a lattice apart, and the last level can reach only the nearest.
  return {start_is_plausible ? settings.start() : pose.linear,
          pose.score > settings.tuning.nearly_rigid ? std::optional(pose.linear) : std::nullopt};
}

Affine fit_linear_model(const ImagePair& pair, const RegistrationSettings& settings, const Affine& pose,
                        Decisions& decisions) {
  Affine linear = pose;
  const auto take = [&](const Affine& refined) {
    if (is_within_max_shift(refined, pair.fixed.grid(0), settings)) linear = refined;
  };
  const int finest = pair.fixed.first_level_within(pair.tuning.most_linear_voxels);
  for (int level = block_levels(pair.fixed.size(0), settings).front().level - 1; level >= finest; --level)
    take(refine_linear(pair, level, settings.model, linear));
  Deformation fitted{linear};
  const std::optional<Rings> rings =
      refit_without_rings(pair, finest, fitted, [&](const ImagePair& clean, Deformation& trial) {
        trial.linear = refine_linear(clean, finest, settings.model, trial.linear);
      });
  take(fitted.linear);
  decisions.rings_removed = rings.has_value();
  Affine precise = linear;
  decisions.precision_fit = refine_linear_precisely(pair.without(rings), finest, settings.model, precise);
  take(precise);
  return linear;
}

Fit fit_field(const ImagePair& pair, bool is_exchanged, const RegistrationSettings& settings, const FoundPose& pose,
              Deformation start, Decisions& decisions, const Progress& progress) {
  const Given learnt = match_all_blocks(pair, settings, pose, start, decisions);
  return refine_matches(pair, is_exchanged, settings.smoothness, std::move(start), learnt, decisions, progress);
}

std::optional<Rings> refine_without_rings(const ImagePair& pair, const Stiffness& stiffness, float smoothness,
                                          const std::optional<Affine>& known_axis, Deformation& deformation) {
  if (!may_share_rings(stiffness, pair.tuning)) return {};
  const auto refit = [&](const ImagePair& clean, Deformation& trial) {
    refine_field(clean, 0, stiffness, smoothness, trial, {});
  };
  return refit_without_rings(pair, 0, deformation, refit, known_axis);
}

Fit refine_matches(const ImagePair& pair, bool is_exchanged, float smoothness, Deformation deformation,
                   const Given& given, Decisions& decisions, const Progress& progress) {
  progress(0.2);
  deformation.field = deformation.field.on_level(2, pair.fixed);
  // A brick that is told its stiffness mostly needs none.
  Floats survey = given.survey.shared();
  const auto structure = [&]() -> const Floats& {
    if (!survey) survey = survey_pair(pair, deformation);
    return survey;
  };
  decisions.stiffness = given.stiffness
                            ? *given.stiffness
                            : choose_stiffness(pair, deformation, mean_roughness(pair, deformation, structure()));
  deformation = deformation.midway();
  refine_field(pair, 1, decisions.stiffness, smoothness, deformation, progress.part(0.2, 0.3));
  std::optional<Rings> rings;
  if (!suits_precision(pair, decisions.stiffness, given, deformation)) {
    refine_field(pair, 0, decisions.stiffness, smoothness, deformation, progress.part(0.3, 0.8));
    rings = refine_without_rings(pair, decisions.stiffness, smoothness, given.ring_axis, deformation);
  }
  const std::vector<Tile> tiles = TilePass(pair, 0, refinement_shape(pair.tuning), deformation.linear).tiles();
  decisions.tiles = std::ssize(tiles);
  decisions.tile = tiles.front().core.size;
  decisions.rings_removed = rings.has_value();
  const ImagePair clean = pair.without(rings);

  const auto as_given = [&] {
    const Deformation fine{deformation.linear,
                           deformation.field.on_level(lesser(deformation.field.level, 1), pair.fixed),
                           deformation.frame};
    return is_exchanged ? fine.backward(pair.fixed, pair.moving) : fine.forward();
  };
  Fit fit{as_given()};
  if (given.allows_precision)
    fit.precision = refine_precisely(is_exchanged ? clean.exchanged() : clean, smoothness, decisions, fit.deformation);
  decisions.precision_fit = fit.precision.has_value();
  if (decisions.precision_fit) return fit;
  deformation.field = deformation.field.on_level(1, pair.fixed);
  decisions.suppleness = add_detail(clean, structure(), decisions.stiffness.likeness, smoothness, deformation);
  if (decisions.suppleness > 0) fit.deformation = as_given();
  return fit;
}

}  // namespace volmatch
