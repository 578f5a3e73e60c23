#include "core/registration/pipeline.h"

#include <algorithm>
#include <numeric>

#include "core/compute/filters.h"
#include "core/geometry/reach.h"
#include "core/registration/guides/guided_start.h"
#include "core/registration/guides/landmarks.h"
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
  if (signs.score(pair.tuning) < 0 && !pose.disagreement_of_guides && !fitted.field.nodes) {
    Deformation matched{fitted.linear};
    for (const BlockLevel& level : block_levels(pair.fixed.size(0), settings))
      match_blocks(pair, level, std::nullopt, matched);
    signs.texture = weigh_texture(pair, matched, region);
  }
  return judge(signs, pose, pair.tuning);
}

/// A pair that has been fitted as a whole.
struct WholeFit {
  FoundPose pose;
  Fit fit;
  /// Set if landmarks or labels have had a say in the start.
  std::optional<GuidedStart> guided{};

  /// What is left without the images' part of the field.
  Deformation posed(const Pyramid& fixed, const RegistrationSettings& settings) const {
    Deformation start{pose.linear};
    if (!guided || settings.model != Model::kDeformable || settings.along) return start;
    guided->bend(fixed, start);
    if (start.field.nodes) start.field = start.field.on_level(1, fixed);
    return start;
  }
};

/// A field or a pose that the images do not support would only do harm.
Outcome supported_outcome(const ImagePair& pair, const RegistrationSettings& settings, const WholeFit& whole,
                          const Verdict& verdict) {
  const Fit& fit = whole.fit;
  if (settings.force) return Outcome::kFit;
  if (!verdict.matched()) return Outcome::kStart;
  // Labels support a field by themselves.
  if (settings.guidance && settings.guidance->labels) return Outcome::kFit;
  if (fit.precision && fit.precision->does_harm) return Outcome::kPose;
  const bool is_proven =
      !fit.deformation.field.nodes ||
      is_field_proven(pair, whole.pose, whole.posed(pair.fixed, settings), fit.deformation, fit.precision.has_value());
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
  if (settings.guidance)
    report.guidance.landmark_misses =
        measure_misses(pair.fixed, fit.deformation, settings.guidance->landmarks, outputs.grid());
  auto [quality, maps] =
      assess(pair, fit, settings.smoothness, box_under(outputs.grid(), pair.fixed.grid(1)), outputs.sinks());
  quality.state_in(report);
  if (!report.verdict.matched()) maps.forget_errors();
  outputs.write_maps(pair.tiler(), maps, pair.fixed.grid(1));
}

/// The report of a pair that has nothing to compute, with its outputs written.
std::optional<Report> register_trivially(Executor& executor, const PreparedPair& inputs, const Channels& channels,
                                         const RegistrationSettings& settings, const Outputs& outputs) {
  const auto tiler = [&] { return WholePair(executor, {inputs}, settings).tiler(); };
  if (channels.usable().empty()) {
    const Verdict verdict{.failure = std::string(inputs.fixed->scan().is_blank() ? "the fixed" : "the moving") +
                                     " volume has nothing to match: its usable voxels are constant, or there are none"};
    return outputs.write_trivial(tiler(), settings.start(), verdict);
  }
  // Exactly zero, where interpolation would leave traces.
  if (!settings.initial && !settings.initial_field && settings.terms.empty() && !settings.guidance &&
      are_identical(inputs.fixed->scan().source(), inputs.moving->scan().source()))
    return outputs.write_trivial(tiler(), {}, {.similarity_before = 1, .similarity_after = 1});
  return {};
}

/// As the volume that leads has them.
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

/// Puts the channel with the best pose first, and returns that pose.
FoundPose choose_first_channel(Executor& executor, std::vector<PreparedPair>& channels,
                               const RegistrationSettings& settings, const Progress& progress) {
  std::vector<FoundPose> poses;
  for (const PreparedPair& channel : channels)
    poses.push_back(
        pose_of_images({executor, {channel}, settings}, settings, progress.step(poses.size(), channels.size())));
  const auto best = std::ranges::max_element(poses, {}, &FoundPose::merit) - poses.begin();
  std::rotate(channels.begin(), channels.begin() + best, channels.begin() + best + 1);
  return poses[best];
}

/// Fits the pair from the pose of its images. `settings` gets the term of the landmarks, for the bricks too.
WholeFit fit_whole(WholePair& whole, FoundPose pose, RegistrationSettings& settings, const Progress& progress) {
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

  const Problem problem = guided_problem(whole.images(progress.part(0, 0.05)), settings, given);
  Plan plan = whole.plan();
  plan_steps(problem.images.fixed, motion, pose, settings, plan);
  if (guided && motion.deforms()) guided->bend(problem.images.fixed, start);
  if (start.field.nodes) motion.project(start.field.nodes);
  progress(0.05);
  Fit fit = fit_pair(problem, std::move(plan), std::move(start), progress.part(0.05, 1));
  pose.is_at_limit = motion.is_at_limit(motion.deforms() ? pose.linear : fit.deformation.linear);
  pose.linear = fit.plan.as_given(pose.linear);
  return {pose, std::move(fit), std::move(guided)};
}

std::vector<double> measure_channels(const WholePair& whole, const Deformation& deformation, std::size_t channels) {
  const ImagePair all = whole.images();
  const int level = all.fixed.first_level_within(all.tuning.most_texture_voxels);
  std::vector<double> similarities(channels, kMissing);
  for (std::size_t index = 0; index < whole.channels().size(); ++index) {
    similarities[whole.channels()[index].channel] =
        measure_agreement(index == 0 ? all.first_channel() : all.further[index - 1], deformation, level).similarity();
  }
  return similarities;
}

/// Places all bodies by the images of the whole pair, and makes the deformation rigid in them if `imposes` is set.
std::vector<BodyMotion> place_bodies(const ImagePair& pair, const LabelMap& map, bool imposes,
                                     Deformation& deformation) {
  std::vector<BodyMotion> motions(map.structures().size());
  std::vector<std::size_t> all(motions.size());
  std::iota(all.begin(), all.end(), 0);
  const Bodies bodies(pair, map);
  bodies.place(deformation, all, motions);
  if (imposes) bodies.impose(motions, deformation);
  return motions;
}

Report register_onto(Executors executors, PreparedImage& fixed, PreparedImage& moving, RegistrationSettings settings,
                     const Outputs& outputs, const Progress& progress) {
  Executor& executor = *executors[0];
  const Channels channels(executor, fixed, moving, settings);
  if (auto report = register_trivially(executor, {&fixed, &moving}, channels, settings, outputs)) return *report;

  std::vector<PreparedPair> ordered = channels.usable();
  const bool has_bricks =
      WholePair(executor, ordered, settings).plan().whole_level > 0 && settings.model == Model::kDeformable;
  const Progress of_whole = progress.part(0, has_bricks ? kOverviewShare : 1);
  const FoundPose found = choose_first_channel(executor, ordered, settings, of_whole.part(0, 0.1));
  WholePair whole(executor, ordered, settings);
  WholeFit fitted = fit_whole(whole, found, settings, of_whole.part(0.1, 0.9));
  auto& [pose, fit, guided] = fitted;

  const ImagePair led = whole.images(), pair = fit.plan.is_exchanged ? led.exchanged() : led;
  Report report{.verdict = judge_fit(pair, settings, pose, fit.deformation, outputs.grid()),
                .decisions = describe_fit(ordered[0].fixed->scan(), ordered[0].moving->scan(), led, fit)};
  Decisions& decisions = report.decisions;
  decisions.wide_pose_search = pose.searched_widely;
  decisions.max_shift_reached = pose.is_at_limit;
  decisions.outcome = supported_outcome(pair, settings, fitted, report.verdict);
  if (decisions.outcome != Outcome::kFit) {
    const bool is_posed = decisions.outcome == Outcome::kPose;
    fit.deformation = is_posed ? fitted.posed(pair.fixed, settings) : starting_deformation(pair.fixed, settings);
    fit.precision.reset();
  }
  const bool has_fitted_field = decisions.outcome == Outcome::kFit && fit.deformation.field.nodes;
  // Along one axis the pose is fitted beside the field, and is all that moves across that axis.
  report.linear =
      has_fitted_field && !settings.along ? fitted_pose(pair, fit.deformation, pose.linear) : fit.deformation.linear;

  const bool goes_on_by_bricks = whole.plan().whole_level > 0 && has_fitted_field;
  if (const Guidance* guidance = settings.guidance.get()) {
    if (guided) report.guidance.doubted_landmarks = guided->doubted();
    if (!guidance->further.empty())
      report.guidance.channel_similarities = measure_channels(whole, fit.deformation, 1 + guidance->further.size());
    if (guidance->bodies && decisions.outcome != Outcome::kStart)
      report.guidance.bodies = place_bodies(pair, *guidance->bodies, !goes_on_by_bricks, fit.deformation);
  }
  if (goes_on_by_bricks) {
    const Overview overview = Overview::of(pair, fit, settings.bricks);
    LargePair large{ordered[0].fixed->scan(), ordered[0].moving->scan(), overview.plan.sampling, overview, settings};
    for (const PreparedPair& channel : std::span(ordered).subspan(1))
      large.further.push_back({&channel.fixed->scan(), &channel.moving->scan()});
    // The bricks take their place.
    fit = {}, whole.release_pyramids();
    register_bricks(large, executors, outputs, report, progress.part(has_bricks ? kOverviewShare : 1, 1));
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
  if (settings.initial || part.scan().is_blank()) return report;
  const Channels channels(*executors[0], fixed, moving, settings);
  if (channels.usable().empty()) return report;
  const WholePair whole(*executors[0], {channels.usable()[0]}, settings);
  const ImagePair images = whole.images(done);
  RegistrationSettings placed = settings;
  placed.initial = whole.plan().as_given(find_pose(images, {settings, images.fixed.grid(0), {}}, settings).linear);
  whole.release_pyramids();
  Report second = register_in(moving_part(surroundings.grid(), moving_grid, placed), placed, done);
  if (second.verdict.matched()) return second;
  // The second attempt has overwritten the outputs, and the one near the start is the likelier.
  if (settings.force) return register_in(near, settings, done);
  report.statistics = outputs.write_trivial(whole.tiler(), report.linear, report.verdict).statistics;
  return report;
}

}  // namespace

Report register_pair(Executor& executor, PreparedImage& fixed, PreparedImage& moving, const RegistrationSettings& given,
                     const Sinks& sinks, const Progress& progress, Executors helpers) {
  std::vector<Executor*> executors{&executor};
  executors.insert(executors.end(), helpers.begin(), helpers.end());
  const Grid &grid = fixed.source().grid(), &moving_grid = moving.source().grid();
  const RegistrationSettings settings =
      with_guidance_applied(given, grid, moving_grid, is_sought_in_part(grid, moving_grid, given));
  const Outputs outputs(region_grid(grid, settings), settings, sinks);
  return is_sought_in_part(grid, moving_grid, settings)
             ? register_part(executors, fixed, moving, settings, outputs, progress)
             : register_onto(executors, fixed, moving, settings, outputs, progress);
}

FieldStatistics write_map(Executor& executor, const Grid& grid, const Affine& pose, const Volume* deformation,
                          const RegistrationSettings& settings, const Sinks& sinks) {
  const Outputs outputs(grid, settings, sinks);
  const Tiler tiler = tiler_for(executor, grid.size, grid.size, settings);
  if (deformation == nullptr) return outputs.write_linear(tiler, pose);
  const Grid& nodes = deformation->grid;
  const Mat3<double> nodes_from_physical = nodes.index_from_physical().linear;
  NodeField field{pose, nodes, upload_nodes(tiler.store(), nodes.size, [&](Int3 at) {
                    return nodes_from_physical * deformation->as<Float3>()[offset_of(at, nodes.size)].as<double>();
                  })};
  return outputs.write_fields(tiler, field);
}

}  // namespace volmatch
