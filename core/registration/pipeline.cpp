#include "core/registration/pipeline.h"

#include <tbb/parallel_invoke.h>

#include "core/compute/filters.h"
#include "core/registration/blocks/block_matching.h"
#include "core/registration/large/large_pair.h"
#include "core/registration/large/layout.h"
#include "core/registration/large/reach.h"
#include "core/registration/memory.h"
#include "core/registration/prepare/background.h"
#include "core/registration/warp/starting_field.h"

namespace volmatch {
namespace {

using Executors = std::span<Executor* const>;

/// Of the time of a large pair, at most.
constexpr double kOverviewShare = 0.05;

Deformation start_of(const ImagePair& pair, const RegistrationSettings& settings) {
  return settings.initial_field ? deformation_from(*settings.initial_field, pair.fixed, pair.tuning)
                                : Deformation{settings.start()};
}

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

/// Goes back from `fit` to what the images support.
Fit keep_supported(const ImagePair& pair, const RegistrationSettings& settings, const FoundPose& pose, Fit fit,
                   Report& report) {
  if (!report.verdict.matched() && !settings.force) {
    Deformation start = start_of(pair, settings);
    report.linear = start.linear;
    return {std::move(start)};
  }
  report.decisions.outcome = Outcome::kFit;
  if (settings.force || !fit.deformation.field.nodes || is_field_proven(pair, pose, fit.deformation)) return fit;
  report.decisions.outcome = Outcome::kPose;
  return {{pose.linear}};
}

/// The method treats both volumes alike, but for the grid that it works on and the start of its searches. Those are
/// the smaller volume's, whichever that is, so that exchanging the volumes gives the inverse map.
bool moving_leads(const Scan& fixed, const Scan& moving, const RegistrationSettings& settings) {
  // These are given on the fixed grid.
  if (settings.model != Model::kDeformable || settings.initial_field || settings.max_shift || settings.patch ||
      settings.search)
    return false;
  const auto volume = [](const Grid& grid) {
    return double(grid.voxels()) * std::abs(grid.physical_from_index.linear.determinant());
  };
  const double ratio = volume(moving.usable_grid()) / volume(fixed.usable_grid());
  return std::abs(std::log(ratio)) > 0.01 ? ratio < 1 : moving.smoothness() > fixed.smoothness();
}

/// A linear model goes no finer than the fixed image's overview in any case, so it need not hold what is.
int whole_level(Int3 fixed, Int3 moving, bool is_large, const RegistrationSettings& settings) {
  if (is_large) return overview_level(fixed, moving, settings.bricks);
  return settings.model == Model::kDeformable ? 0 : overview_level(fixed, fixed, settings.bricks);
}

/// The working voxels of a pair, and its images on the level on which it is seen whole.
class WholePair {
 public:
  WholePair(Executor& executor, PreparedImage& first, PreparedImage& second, bool is_large,
            const RegistrationSettings& settings)
      : sampling(PairSampling::choose(first.scan(), second.scan(), settings.tuning)),
        level(whole_level(size_of(first, sampling.fixed, 0), size_of(second, sampling.moving, 0), is_large, settings)),
        tiler(tiler_for(executor, size_of(first, sampling.fixed, level), size_of(second, sampling.moving, level),
                        settings)),
        first_(first),
        second_(second),
        tuning_(settings.tuning) {}

  static Int3 size_of(const PreparedImage& image, const Sampling& sampling, int level) {
    return sampling.coarser(level).working(image.scan().usable_grid()).size;
  }
  /// They last until the sampling changes and they are asked for again.
  ImagePair images(const Progress& progress = {}) const {
    return {first_.pyramid(tiler, sampling.fixed.coarser(level), progress.part(0, 0.5)),
            second_.pyramid(tiler, sampling.moving.coarser(level), progress.part(0.5, 1)), tuning_};
  }

  PairSampling sampling;
  const int level;
  const Tiler tiler;

 private:
  PreparedImage &first_, &second_;
  const Tuning& tuning_;
};

/// Returns whether both have something to match.
bool scan_both(Executor& executor, PreparedImage& fixed, PreparedImage& moving, const RegistrationSettings& settings) {
  check_size(fixed.source().grid()), check_size(moving.source().grid());
  tbb::parallel_invoke([&] { fixed.held(settings.bricks); }, [&] { moving.held(settings.bricks); });
  // A GPU would else wait for the scans, and then for the voxels.
  const std::int64_t of_fixed = fixed.bytes_to_upload(executor), of_moving = moving.bytes_to_upload(executor);
  const auto upload = [&] {
    if (of_fixed == 0 && of_moving == 0) return;
    executor.reserve(2 * (of_fixed + of_moving));
    if (of_fixed > 0) fixed.upload(executor);
    if (of_moving > 0) moving.upload(executor);
  };
  const auto scan = [&] {
    tbb::parallel_invoke([&] { fixed.scan(settings.bricks); }, [&] { moving.scan(settings.bricks); });
  };
  const bool uploads =
      fixed.is_on_host() && moving.is_on_host() && 32 * (of_fixed + of_moving) <= memory_limit(executor, settings);
  uploads ? tbb::parallel_invoke(upload, scan) : scan();
  return !fixed.scan().is_blank() && !moving.scan().is_blank();
}

void write_fit(const ImagePair& pair, const RegistrationSettings& settings, Fit fit, const Outputs& outputs,
               Report& report) {
  // The field's pages are about to be filled. A small one is not worth the faults of taking the others again.
  if (outputs.sinks().field != nullptr && count(pair.fixed.size(0)) > 1 << 21) pair.device().trim();
  if (Field& own = fit.deformation.field; own.nodes) {
    NodeField field{fit.deformation.linear, pair.fixed.grid(own.level), std::move(own.nodes), own.level == 0};
    report.statistics = outputs.write_fields(pair.tiler(), field);
    // With its folds repaired.
    own.nodes = std::move(field.nodes);
  } else {
    report.statistics = outputs.write_linear(pair.tiler(), fit.deformation.linear);
  }
  auto [quality, maps] = assess(pair, fit, settings.smoothness * report.decisions.stiffness.most,
                                box_under(outputs.grid(), pair.fixed.grid(1)), outputs.sinks());
  quality.state_in(report);
  if (maps.errors && !report.verdict.matched()) maps.errors = combine(maps.errors, kMissing, maps.errors, 0);
  outputs.write_maps(pair.tiler(), maps, pair.fixed.grid(1));
}

Report register_onto(Executors executors, PreparedImage& fixed, PreparedImage& moving,
                     const RegistrationSettings& settings, const Outputs& outputs, const Progress& progress) {
  const bool has_content = scan_both(*executors[0], fixed, moving, settings);
  const bool is_exchanged = moving_leads(fixed.scan(), moving.scan(), settings);
  PreparedImage &first = is_exchanged ? moving : fixed, &second = is_exchanged ? fixed : moving;
  const auto as_given = [&](const Affine& map) { return is_exchanged ? map.inverse() : map; };
  WholePair whole(*executors[0], first, second, is_large_pair(fixed.source().grid(), moving.source().grid(), settings),
                  settings);
  PairSampling& sampling = whole.sampling;
  const Sampling &of_fixed = is_exchanged ? sampling.moving : sampling.fixed,
                 &of_moving = is_exchanged ? sampling.fixed : sampling.moving;

  if (!has_content) {
    const Verdict verdict{.failure = std::string(fixed.scan().is_blank() ? "the fixed" : "the moving") +
                                     " volume has nothing to match: its usable voxels are constant, or there are none"};
    return outputs.write_trivial(whole.tiler, settings.start(), verdict);
  }
  // Exactly zero, where interpolation would leave traces.
  if (!settings.initial && !settings.initial_field && are_identical(fixed.scan().source(), moving.scan().source()))
    return outputs.write_trivial(whole.tiler, {}, {1, 1});

  executors[0]->reserve(whole.tiler.working_bytes());
  const bool has_bricks = whole.level > 0 && settings.model == Model::kDeformable;
  const Progress first_part = progress.part(0, has_bricks ? kOverviewShare : 1);
  RegistrationSettings led = settings;
  if (led.initial) led.initial = as_given(*led.initial);
  Deformation deformation = start_of(whole.images(first_part.part(0, 0.1)), led);
  FoundPose pose = settings.initial_field ? FoundPose{deformation.linear} : find_pose(whole.images(), led);
  deformation.linear = pose.linear;
  const auto find_hidden = [&](Sampling& own, const Scan& scan, const Scan& other, const Affine& own_from_other) {
    return [&, own_from_other] { own.lacks_background |= hides_tissue(scan, other, own_from_other, settings.tuning); };
  };
  tbb::parallel_invoke(find_hidden(sampling.fixed, first.scan(), second.scan(), pose.linear.inverse()),
                       find_hidden(sampling.moving, second.scan(), first.scan(), pose.linear));
  const ImagePair led_pair = whole.images(first_part.part(0.1, 0.15)),
                  pair = is_exchanged ? led_pair.exchanged() : led_pair;
  first_part(0.15);

  Report report{.linear = as_given(pose.linear),
                .decisions = {sampling.spacing, lesser(fixed.scan().detail(), moving.scan().detail()),
                              WholePair::size_of(fixed, of_fixed, 0), of_fixed.blur, of_fixed.lacks_background,
                              of_moving.lacks_background, pose.searched_widely}};
  Fit fit;
  if (settings.model == Model::kDeformable) {
    fit = fit_field(led_pair, is_exchanged, led, pose, std::move(deformation), report.decisions,
                    first_part.part(0.15, 0.9));
    pose.linear = report.linear;
  } else {
    fit.deformation.linear = report.linear = fit_linear_model(pair, settings, pose.linear, report.decisions);
  }
  report.verdict = judge_fit(pair, settings, pose, fit.deformation, outputs.grid());
  fit = keep_supported(pair, settings, pose, std::move(fit), report);

  if (has_bricks && report.decisions.outcome == Outcome::kFit) {
    const Affine& linear = fit.deformation.linear;
    const Rests rests = settings.initial_field          ? Rests{}
                        : report.decisions.affine_start ? Rests{linear, linear}
                                                        : Rests::of(pose, settings);
    const Overview overview = Overview::of(pair, whole.level, fit.deformation, rests, settings.bricks);
    const LargePair large{fixed.scan(), moving.scan(), {sampling.spacing, of_fixed, of_moving}, overview, settings};
    // The bricks take their place.
    fit = {}, fixed.release_pyramid(), moving.release_pyramid();
    register_bricks(large, executors, outputs, report, progress.part(kOverviewShare, 1));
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
  // These say where it lies.
  if (settings.initial_field || settings.max_shift) return report;
  const Progress done = progress.part(1, 1);

  if (report.verdict.matched()) {
    const Int3 margin = Int3::all(settings.bricks.margin);
    const Box reached = reached_box(region_grid(fixed_grid, settings), report.linear, moving_grid, margin / 2);
    if (near.joined(reached) == near) return report;
    return register_in(near.joined(reached.grown(margin, moving_grid.size)), settings, done);
  }
  if (settings.initial || part.scan().is_blank() || !scan_both(*executors[0], fixed, moving, settings)) return report;
  const WholePair whole(*executors[0], fixed, moving, is_large_pair(fixed_grid, moving_grid, settings), settings);
  RegistrationSettings placed = settings;
  placed.initial = find_pose(whole.images(done), settings).linear;
  fixed.release_pyramid(), moving.release_pyramid();
  Report second = register_in(moving_part(surroundings.grid(), moving_grid, placed), placed, done);
  if (second.verdict.matched()) return second;
  // The second attempt has overwritten the outputs, and the one near the start is the likelier.
  if (settings.force) return register_in(near, settings, done);
  report.statistics = outputs.write_trivial(whole.tiler, report.linear, report.verdict).statistics;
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
