#include "core/registration/pipeline.h"

#include "core/compute/filters.h"
#include "core/geometry/reach.h"
#include "core/registration/large/large_pair.h"
#include "core/registration/motion/fitted_pose.h"
#include "core/registration/motion/starting_field.h"
#include "core/registration/refine/refinement.h"
#include "core/registration/whole_pair.h"

namespace volmatch {
namespace {

using Executors = std::span<Executor* const>;

/// Of the time of a large pair, at most.
constexpr double kOverviewShare = 0.05;

Verdict judge_fit(const ImagePair& pair, const RegistrationSettings& settings, const FoundPose& pose,
                  const Deformation& fitted, const Grid& region) {
  // A region's pose is that of its surroundings, and says nothing about the region itself.
  const bool is_own_pose = !settings.region || settings.model != Model::kDeformable ||
                           box_under(region, pair.fixed.grid(0)).size == pair.fixed.size(0);
  Signs signs{.texture = weigh_texture(pair, fitted, region),
              .margin = is_own_pose ? margin_of(pose, pair.tuning) : std::nullopt,
              .turn_degrees = is_own_pose ? pose.turn_degrees : 0};
  // Two subjects may agree only once one is deformed, also where only a linear map is wanted.
  if (signs.score(pair.tuning) < 0 && !fitted.field.nodes) {
    Deformation matched{fitted.linear};
    for (const BlockLevel& level : block_levels(pair.fixed.size(0), settings))
      match_blocks(pair, level, std::nullopt, matched);
    signs.texture = weigh_texture(pair, matched, region);
  }
  return judge(signs, pose, pair.tuning);
}

/// A field or a pose that the images do not support would only do harm.
Outcome supported_outcome(const ImagePair& pair, const RegistrationSettings& settings, const FoundPose& pose,
                          const Fit& fit, const Verdict& verdict) {
  if (settings.force) return Outcome::kFit;
  if (!verdict.matched()) return Outcome::kStart;
  if (fit.precision && fit.precision->does_harm) return Outcome::kPose;
  const bool is_proven =
      !fit.deformation.field.nodes || is_field_proven(pair, pose, fit.deformation, fit.precision.has_value());
  return is_proven ? Outcome::kFit : Outcome::kPose;
}

Decisions describe_fit(const Scan& fixed, const Scan& moving, const ImagePair& led, const Fit& fit) {
  const PairSampling sampling = fit.plan.sampling_as_given();
  Decisions decisions{.working_spacing = sampling.spacing,
                      .detail = lesser(fixed.detail(), moving.detail()),
                      .working_size = sampling.fixed.working(fixed.usable_grid()).size,
                      .noise_smoothing = sampling.fixed.blur,
                      .fixed_background_missing = sampling.fixed.lacks_background,
                      .moving_background_missing = sampling.moving.lacks_background,
                      .block_levels = int(fit.plan.block_levels.size())};
  describe_steps(fit, decisions);
  if (!fit.deformation.field.nodes) return decisions;
  const std::vector<Tile> tiles =
      TilePass(led, 0, refinement_shape(led.tuning), {fit.plan.as_given(fit.deformation.linear)}).tiles();
  decisions.tiles = std::ssize(tiles);
  decisions.tile = tiles.front().core.size;
  return decisions;
}

void write_fit(const ImagePair& pair, const RegistrationSettings& settings, Fit fit, const Outputs& outputs,
               Report& report) {
  // The field's pages are about to be filled. A small one is not worth the faults of taking the others again.
  if (outputs.sinks().field != nullptr && count(pair.fixed.size(0)) > 1 << 21) pair.device().trim();
  if (Field& own = fit.deformation.field; own.nodes) {
    NodeField field{fit.deformation.linear, pair.fixed.grid(own.level), std::move(own.nodes)};
    report.statistics = outputs.write_fields(pair.tiler(), field);
    // With its folds repaired.
    own.nodes = std::move(field.nodes);
  } else {
    report.statistics = outputs.write_linear(pair.tiler(), fit.deformation.linear);
  }
  auto [quality, maps] =
      assess(pair, fit, settings.smoothness, box_under(outputs.grid(), pair.fixed.grid(1)), outputs.sinks());
  quality.state_in(report);
  if (!report.verdict.matched()) maps.forget_errors();
  outputs.write_maps(pair.tiler(), maps, pair.fixed.grid(1));
}

/// The report of a pair that has nothing to compute, with its outputs written.
std::optional<Report> register_trivially(const Scan& fixed, const Scan& moving, const Tiler& tiler,
                                         const RegistrationSettings& settings, const Outputs& outputs) {
  if (fixed.is_blank() || moving.is_blank()) {
    const Verdict verdict{.failure = std::string(fixed.is_blank() ? "the fixed" : "the moving") +
                                     " volume has nothing to match: its usable voxels are constant, or there are none"};
    return outputs.write_trivial(tiler, settings.start(), verdict);
  }
  // Exactly zero, where interpolation would leave traces.
  if (!settings.initial && !settings.initial_field && settings.terms.empty() &&
      are_identical(fixed.source(), moving.source()))
    return outputs.write_trivial(tiler, {}, {.similarity_before = 1, .similarity_after = 1});
  return {};
}

/// Finds the pose of the volume that leads, and fits the pair from there.
std::pair<FoundPose, Fit> fit_whole(WholePair& whole, RegistrationSettings settings, const Progress& progress) {
  if (settings.initial) settings.initial = whole.plan().as_given(*settings.initial);
  Deformation start = starting_deformation(whole.images(progress.part(0, 0.1)).fixed, settings);
  const Affine given = start.linear;
  const MotionModel motion(settings, whole.images().fixed.grid(0), given);
  FoundPose pose = settings.initial_field ? FoundPose{given} : find_pose(whole.images(), motion, settings);
  start.linear = pose.linear;
  whole.hide_backgrounds(pose.linear);

  const Problem problem = Problem::of(whole.images(progress.part(0.1, 0.15)), settings, given);
  Plan plan = whole.plan();
  plan_steps(problem.images.fixed, motion, pose, start, settings, plan);
  progress(0.15);
  Fit fit = fit_pair(problem, std::move(plan), std::move(start), progress.part(0.15, 0.9));
  pose.is_at_limit = motion.is_at_limit(motion.deforms() ? pose.linear : fit.deformation.linear);
  pose.linear = fit.plan.as_given(pose.linear);
  return {pose, std::move(fit)};
}

Report register_onto(Executors executors, PreparedImage& fixed, PreparedImage& moving,
                     const RegistrationSettings& settings, const Outputs& outputs, const Progress& progress) {
  scan_both(*executors[0], fixed, moving, settings);
  WholePair whole(*executors[0], fixed, moving, settings);
  if (auto report = register_trivially(fixed.scan(), moving.scan(), whole.tiler(), settings, outputs)) return *report;

  executors[0]->reserve(whole.tiler().working_bytes());
  const bool has_bricks = whole.plan().whole_level > 0 && settings.model == Model::kDeformable;
  auto [pose, fit] = fit_whole(whole, settings, progress.part(0, has_bricks ? kOverviewShare : 1));

  const ImagePair led = whole.images(), pair = fit.plan.is_exchanged ? led.exchanged() : led;
  Report report{.verdict = judge_fit(pair, settings, pose, fit.deformation, outputs.grid()),
                .decisions = describe_fit(fixed.scan(), moving.scan(), led, fit)};
  Decisions& decisions = report.decisions;
  decisions.wide_pose_search = pose.searched_widely;
  decisions.max_shift_reached = pose.is_at_limit;
  decisions.outcome = supported_outcome(pair, settings, pose, fit, report.verdict);
  if (decisions.outcome != Outcome::kFit) {
    fit.deformation =
        decisions.outcome == Outcome::kPose ? Deformation{pose.linear} : starting_deformation(pair.fixed, settings);
    fit.precision.reset();
  }
  const bool has_fitted_field = decisions.outcome == Outcome::kFit && fit.deformation.field.nodes;
  report.linear = has_fitted_field ? fitted_pose(pair, fit.deformation, pose.linear) : fit.deformation.linear;

  if (has_bricks && has_fitted_field) {
    const Overview overview = Overview::of(pair, fit, settings.bricks);
    // The bricks take their place.
    fit = {}, fixed.release_pyramid(), moving.release_pyramid();
    register_bricks({fixed.scan(), moving.scan(), overview.plan.sampling, overview, settings}, executors, outputs,
                    report, progress.part(kOverviewShare, 1));
  } else {
    write_fit(pair, settings, std::move(fit), outputs, report);
  }
  progress(1);
  return report;
}

/// Looks near the start first, which mostly spares reading the rest of either volume.
Report register_part(Executors executors, PreparedImage& fixed, PreparedImage& moving,
                     const RegistrationSettings& settings, const Outputs& outputs, const Progress& progress) {
  const Grid &fixed_grid = fixed.source().grid(), &moving_grid = moving.source().grid();
  const CroppedSource surroundings(fixed.source(), fixed_part(fixed_grid, settings));
  PreparedImage part(surroundings, fixed.mask(), settings.tuning);
  const auto register_in = [&](const Box& box, const RegistrationSettings& own, const Progress& own_progress) {
    const CroppedSource window(moving.source(), box);
    PreparedImage prepared(window, moving.mask(), settings.tuning);
    return register_onto(executors, part, prepared, own, outputs, own_progress);
  };
  const Box near = moving_part(surroundings.grid(), moving_grid, settings);
  Report report = register_in(near, settings, progress);
  // An initial field or a largest shift bounds the search, so the rest of the volume is never tried.
  if (settings.initial_field || settings.max_shift) return report;
  const Progress done = progress.part(1, 1);

  if (report.verdict.matched()) {
    const Int3 margin = Int3::all(settings.bricks.margin);
    const Box reached = reached_box(region_grid(fixed_grid, settings), report.linear, moving_grid, margin / 2);
    if (near.joined(reached) == near) return report;
    return register_in(near.joined(reached.grown(margin, moving_grid.size)), settings, done);
  }
  if (settings.initial || part.scan().is_blank() || !scan_both(*executors[0], fixed, moving, settings)) return report;
  const WholePair whole(*executors[0], fixed, moving, settings);
  const ImagePair images = whole.images(done);
  RegistrationSettings placed = settings;
  placed.initial = whole.plan().as_given(find_pose(images, {settings, images.fixed.grid(0), {}}, settings).linear);
  fixed.release_pyramid(), moving.release_pyramid();
  Report second = register_in(moving_part(surroundings.grid(), moving_grid, placed), placed, done);
  if (second.verdict.matched()) return second;
  // The second attempt has overwritten the outputs, and the one near the start is the likelier.
  if (settings.force) return register_in(near, settings, done);
  report.statistics = outputs.write_trivial(whole.tiler(), report.linear, report.verdict).statistics;
  return report;
}

}  // namespace

Report register_pair(Executor& executor, PreparedImage& fixed, PreparedImage& moving,
                     const RegistrationSettings& settings, const Sinks& sinks, const Progress& progress,
                     Executors helpers) {
  std::vector<Executor*> executors{&executor};
  executors.insert(executors.end(), helpers.begin(), helpers.end());
  const Grid& grid = fixed.source().grid();
  const auto run = is_sought_in_part(grid, moving.source().grid(), settings) ? register_part : register_onto;
  return run(executors, fixed, moving, settings, {region_grid(grid, settings), settings, sinks}, progress);
}

}  // namespace volmatch
