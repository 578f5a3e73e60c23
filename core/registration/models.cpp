#include "core/registration/models.h"

#include "core/registration/blocks/block_matching.h"
#include "core/registration/blocks/even_strain.h"
#include "core/registration/detail/detail.h"
#include "core/registration/precision/precision.h"
#include "core/registration/refine/linear_refinement.h"
#include "core/registration/refine/refinement.h"
#include "core/registration/rings/ring_fit.h"

namespace volmatch {
namespace {

void match_all_blocks(const ImagePair& pair, const RegistrationSettings& settings, const FoundPose& pose,
                      Deformation& deformation, Decisions& decisions) {
  const Tuning& tuning = pair.tuning;
  const std::vector<BlockLevel> levels = block_levels(pair.fixed.size(0), settings);
  decisions.block_levels = int(levels.size());
  const auto match_levels = [&](const Rests& rests) {
    match_blocks(pair, levels.front(), {}, deformation);
    for (const BlockLevel& level : std::span(levels).subspan(1))
      match_blocks(pair, level, rests.at(level.level), deformation);
  };
  if (deformation.field.nodes) {
    decisions.affine_start = is_large_strain(deformation.linear.linear, tuning);
    return match_levels({});
  }
  match_levels(Rests::of(pose, settings));
  if (const std::optional<Affine> affine = large_even_strain(pair, deformation, settings.start())) {
    decisions.affine_start = true;
    deformation = {*affine};
    match_levels({affine, affine});
  }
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
  match_all_blocks(pair, settings, pose, start, decisions);
  return refine_matches(pair, is_exchanged, settings.smoothness, std::move(start), {}, decisions, progress);
}

std::vector<Tile> refine_midway(const ImagePair& pair, const Stiffness& stiffness, float smoothness,
                                Deformation& deformation, const Progress& progress) {
  deformation.field = deformation.field.on_level(2, pair.fixed);
  deformation = deformation.midway();
  refine_field(pair, 1, stiffness, smoothness, deformation, progress.part(0, 0.13));
  return refine_field(pair, 0, stiffness, smoothness, deformation, progress.part(0.13, 1));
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
  const Floats survey = survey_pair(pair, deformation);
  decisions.stiffness = given.stiffness ? *given.stiffness : choose_stiffness(pair, deformation, survey);
  const std::vector<Tile> tiles =
      refine_midway(pair, decisions.stiffness, smoothness, deformation, progress.part(0.2, 0.8));
  decisions.tiles = std::ssize(tiles);
  decisions.tile = tiles.front().core.size;
  const std::optional<Rings> rings =
      refine_without_rings(pair, decisions.stiffness, smoothness, given.ring_axis, deformation);
  decisions.rings_removed = rings.has_value();
  const ImagePair clean = pair.without(rings);

  const auto as_given = [&] {
    return is_exchanged ? deformation.backward(pair.fixed, pair.moving) : deformation.forward();
  };
  Fit fit{as_given()};
  if (given.allows_precision)
    fit.precision = refine_precisely(is_exchanged ? clean.exchanged() : clean, smoothness, decisions, fit.deformation);
  decisions.precision_fit = fit.precision.has_value();
  if (decisions.precision_fit) return fit;
  decisions.suppleness = add_detail(clean, survey, decisions.stiffness.likeness, smoothness, deformation);
  if (decisions.suppleness > 0) fit.deformation = as_given();
  return fit;
}

}  // namespace volmatch
