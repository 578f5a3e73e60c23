#include "core/registration/pipeline.h"

#include <algorithm>
#include <numeric>

#include "core/compute/filters.h"
#include "core/geometry/reach.h"
#include "core/registration/guides/landmarks.h"
#include "core/registration/large/large_pair.h"
#include "core/registration/masked_pair.h"
#include "core/registration/motion/fitted_pose.h"
#include "core/registration/motion/starting_field.h"
#include "core/registration/refine/refinement.h"
#include "core/registration/whole_fit.h"

namespace volmatch {
namespace {

using Executors = std::span<Executor* const>;

/// Of the time of a large pair, at most.
constexpr double kOverviewShare = 0.05;

Decisions describe_fit(const Scan& fixed, const Scan& moving, const ImagePair& led, const Fit& fit) {
  const PairSampling sampling = fit.plan.sampling_as_given();
  Decisions decisions{.working_spacing = sampling.spacing,
                      .detail = lesser(fixed.detail(), moving.detail()),
                      .working_size = sampling.fixed.working(fixed.usable_grid()).size,
                      .noise_smoothing = sampling.fixed.blur,
                      .fixed_background_missing = sampling.fixed.lacks_background,
                      .moving_background_missing = sampling.moving.lacks_background,
                      .camera_pattern_removed = sampling.fixed.lacks_pattern,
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

Report register_directly(Executors executors, PreparedImage& fixed, PreparedImage& moving,
                         RegistrationSettings settings, const Outputs& outputs, const Progress& progress) {
  Executor& executor = *executors[0];
  const Channels channels(executor, fixed, moving, settings);
  if (auto report = register_trivially(executor, {&fixed, &moving}, channels, settings, outputs)) return *report;

  std::vector<PreparedPair> ordered = channels.usable();
  const std::optional<FoundPose> found = choose_first_channel(executor, ordered, settings, progress.part(0, 0));
  WholePair whole(executor, ordered, settings);
  const bool has_bricks = whole.plan().whole_level > 0 && settings.model == Model::kDeformable;
  WholeFit fitted = fit_whole(whole, found, settings, progress.part(0, has_bricks ? 0.9 * kOverviewShare : 0.9));
  auto& [pose, fit, guided, label_overlaps] = fitted;

  const ImagePair led = whole.images(), pair = fit.plan.is_exchanged ? led.exchanged() : led;
  Report report{.verdict = judge_fit(pair, settings, pose, fit.deformation, outputs.grid()),
                .decisions = describe_fit(ordered[0].fixed->scan(), ordered[0].moving->scan(), led, fit)};
  accept_by_labels(label_overlaps, settings.tuning, report.verdict);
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
    if (decisions.outcome == Outcome::kFit) report.guidance.label_overlaps = label_overlaps;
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

Report register_onto(Executors executors, PreparedImage& fixed, PreparedImage& moving,
                     const RegistrationSettings& settings, const Outputs& outputs, const Progress& progress) {
  return register_under_masks(std::bind_front(register_directly, executors), fixed, moving, settings, outputs,
                              progress);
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
