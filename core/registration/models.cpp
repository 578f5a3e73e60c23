#include "core/registration/models.h"

#include "core/compute/filters.h"
#include "core/registration/blocks/block_matching.h"
#include "core/registration/precision/precision.h"
#include "core/registration/quality/similarity.h"
#include "core/registration/refine/linear_fit.h"
#include "core/registration/refine/linear_refinement.h"
#include "core/registration/refine/linear_stages.h"
#include "core/registration/refine/refinement.h"

namespace volmatch {
namespace {

/// The affine part of the field, if that is a large strain and explains the images nearly as well. Otherwise an affine
/// start misleads where organs slide.
std::optional<Affine> large_even_strain(const ImagePair& pair, const Deformation& matched) {
  const Tuning& tuning = pair.tuning;
  int level = 0;
  while (count(pair.fixed.size(level)) > 1 << 20) ++level;
  const Floats differences = compare_images(pair, matched, level);
  const Floats pull =
      make_image<PullByGain>(differences.executor(), differences.size(), NormalEquations::kChannels,
                             smooth(differences, 1), matched.field.on_level(level + 1, pair.fixed).nodes);
  const Affine change = fit_linear(pull, pair.fixed.grid(level + 1), 0, Model::kAffine);
  const Mat3<double> strain = (change.linear.transposed() * change.linear - Mat3<double>{}) * 0.5;
  if (length(Double3{length(strain.x), length(strain.y), length(strain.z)}) < tuning.large_strain) return {};
  const Affine affine = refine_linear(pair, level + 1, Model::kAffine, matched.linear * change);
  if (measure_agreement(pair, {affine}, level).gain() < tuning.even_strain_gain * Agreement::of(differences).gain())
    return {};
  return affine;
}

}  // namespace

Affine fit_linear_model(const ImagePair& pair, const RegistrationSettings& settings, const Affine& pose,
                        Decisions& decisions) {
  Affine linear = pose;
  const auto take = [&](const Affine& refined) {
    if (is_within_max_shift(refined, pair.fixed.grid(0), settings)) linear = refined;
  };
  int finest = 0;
  while (count(pair.fixed.size(finest)) > pair.tuning.most_linear_megavoxels * std::int64_t{1'000'000}) ++finest;
  for (int level = block_levels(pair.fixed.size(0), settings).front().level - 1; level >= finest; --level)
    take(refine_linear(pair, level, settings.model, linear));
  Affine precise = linear;
  decisions.precision_fit = refine_linear_precisely(pair, finest, settings.model, precise);
  take(precise);
  return linear;
}

Deformation fit_field(const ImagePair& pair, const RegistrationSettings& settings, const FoundPose& pose,
                      Deformation start, Decisions& decisions, const Progress& progress) {
  const Tuning& tuning = pair.tuning;
  Deformation deformation = std::move(start);
  const std::vector<BlockLevel> levels = block_levels(pair.fixed.size(0), settings);
  decisions.block_levels = int(levels.size());
  const auto match_levels = [&](const std::optional<Affine>& middle_rest, const std::optional<Affine>& last_rest) {
    match_blocks(pair, levels.front(), {}, deformation);
    for (const BlockLevel& level : std::span(levels).subspan(1))
      match_blocks(pair, level, level.level > 1 ? middle_rest : last_rest, deformation);
  };
  if (deformation.field.nodes) {
    match_levels({}, {});
  } else {
    // Where the pose follows an organ, what lies around it is still where the start has it.
    const bool start_is_plausible = pose.start_score > tuning.plausible_start * pose.score;
    // Coarse levels cannot tell the cells of a lattice apart, and the last level can reach only the nearest.
    const std::optional<Affine> last_rest =
        pose.score > tuning.nearly_rigid ? std::optional(pose.linear) : std::nullopt;
    match_levels(start_is_plausible ? settings.initial.value_or(Affine{}) : pose.linear, last_rest);
    if (const std::optional<Affine> affine = large_even_strain(pair, deformation)) {
      decisions.affine_start = true;
      deformation = {*affine};
      match_levels(affine, affine);
    }
  }
  progress(0.2);

  decisions.stiffness = choose_stiffness(pair, deformation);
  refine_field(pair, 1, decisions.stiffness, settings.smoothness, deformation, progress.part(0.2, 0.28));
  const std::vector<Tile> tiles =
      refine_field(pair, 0, decisions.stiffness, settings.smoothness, deformation, progress.part(0.28, 0.8));
  decisions.tiles = std::ssize(tiles);
  decisions.tile = tiles.front().core.size;
  decisions.precision_fit = refine_precisely(pair, settings.smoothness, decisions.affine_start, deformation);
  return deformation;
}

}  // namespace volmatch
