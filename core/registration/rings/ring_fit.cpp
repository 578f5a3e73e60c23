#include "core/registration/rings/ring_fit.h"

#include "core/compute/filters.h"
#include "core/registration/rings/ring_axis.h"
#include "core/registration/rings/ring_stages.h"
#include "core/registration/rings/spokes.h"

namespace volmatch {
namespace {

/// The mean of P(x) - P(y) over a ring is at most twice P. The rest allows for the spline's overshoot.
constexpr double kMostCurvature = 2.3;
/// The first leave a tenth of the slowest error. The second give half of the fall.
constexpr int kDescentSteps = 20, kFirstSteps = 3;
/// The axis stops after so many moves, or at one that moves the rings by so many voxels.
constexpr int kMostAxisMoves = 6;
constexpr double kConvergedAxis = 0.04;

/// Goes on from `values` toward the least squares. The ridge keeps out what the motion does not reveal.
Floats descend(const SpokeSamples& samples, Floats values, const Tuning& tuning, int steps) {
  const double low = std::sqrt(tuning.ring_ridge), high = std::sqrt(kMostCurvature);
  const auto rate = float(squared(2 / (high + low))), momentum = float(squared((high - low) / (high + low)));
  Executor& store = values.executor();
  Floats previous = values.shared();
  for (int step = 0; step < steps; ++step) {
    Floats next = make_image<DescendProfile>(store, values.size(), 1, samples,
                                             RingProfile{spline_coefficients(values), samples.first_radius}, values,
                                             previous, tuning.ring_ridge, rate, momentum);
    previous = std::exchange(values, std::move(next));
  }
  return values;
}

struct Judgement {
  double fall;
  Double3 axis_move;
};

Judgement judge_profile(const SpokeSamples& samples, const Image<Float3>& directions, const Floats& coefficients) {
  const std::vector<double> sums =
      sum_channels(make_image<JudgeProfile>(coefficients.executor(), coefficients.size(), JudgeProfile::kChannels,
                                            samples, RingProfile{coefficients, samples.first_radius}, directions));
  const Mat3<double> normal{{sums[0], sums[1], 0}, {sums[1], sums[2], 0}, {0, 0, 1}};
  if (!(normal.determinant() > 0)) return {};
  return {sums[5] / sums[6], normal.inverse() * Double3{sums[3], sums[4], 0}};
}

/// Any round residual, as unequal blur leaves of a round sample, can pass for rings under a shift along the axis. But
/// taking out rings that are not there makes an image rougher.
bool are_in(const Pyramid& image, const Rings& rings, const Tuning& tuning) {
  const Tiler& tiler = image.tiler();
  Floats falls;
  for (const Tile& tile : tiler.tiles(image.size(rings.level()),
                                      {.halo = 4, .granule = 4, .bytes = [](Int3 size) { return 32 * count(size); }})) {
    const Floats cells =
        make_image<CompareGradients>(tiler.device(), halved(tile.box.size), 2, image.read(rings.level(), tile.box),
                                     rings.read_without(image, tile.box));
    tiler.keep_core(falls, image.size(rings.level() + 1), cells, tile.coarser(1));
  }
  const std::vector<double> sums = sum_channels(falls);
  return sums[0] > tuning.least_gradient_fall * sums[1];
}

struct RingFit {
  std::unique_ptr<Rings> rings{};
  double fall = 0;
};

/// Fits the profile and the axis, which starts as that of `layout`.
RingFit fit_rings(const ImagePair& pair, int level, const Deformation& deformation, const SpokeLayout& layout) {
  const SpokeSampler sampler(pair, level, deformation, layout);
  Executor& store = pair.tiler().store();
  const Image<Float3> directions = sampler.directions(store);
  // Far from the axis, a move of it turns the arcs only a little.
  const double leverage = double(layout.size.x) / (layout.first_radius + layout.size.x);
  Affine ring_from_physical = layout.ring_from_physical;
  Floats values = Floats::zeros(store, {layout.size.x, layout.size.z, 1});
  for (int moves = 0;; ++moves) {
    const Floats sampled = sampler.sample(ring_from_physical);
    const SpokeSamples samples{sampled, float(layout.first_radius)};
    if (moves == 0) {
      // Any round subject gets this far, so a few steps decide whether the rest are worth their time.
      const Floats glance = spline_coefficients(descend(samples, values.shared(), pair.tuning, kFirstSteps));
      if (!(judge_profile(samples, directions, glance).fall > pair.tuning.least_ring_fall / 2)) return {};
    }
    values = descend(samples, std::move(values), pair.tuning, kDescentSteps);
    const Floats coefficients = spline_coefficients(values);
    const auto [fall, axis_move] = judge_profile(samples, directions, coefficients);
    const bool goes_on = fall > pair.tuning.least_ring_fall && leverage * length(axis_move) > kConvergedAxis;
    if (moves == kMostAxisMoves || !goes_on) {
      auto rings = std::make_unique<Rings>();
      rings->image_level = level;
      rings->from_physical = ring_from_physical;
      rings->coefficients = Tiler::move_to(pair.device(), coefficients);
      rings->first_radius = samples.first_radius;
      rings->measured_in = &pair.fixed;
      rings->scale_in_other = 1 / sampler.gain();
      return {std::move(rings), fall};
    }
    ring_from_physical.offset -= axis_move;
  }
}

}  // namespace

std::unique_ptr<Rings> refit_without_rings(const ImagePair& pair, int level, Deformation& deformation,
                                           const Refit& refit, const std::optional<Affine>& known_axis) {
  std::optional<RingAxis> axis = known_axis ? RingAxis{*known_axis, false} : find_ring_axis(pair, level, deformation);
  if (!axis) return {};
  const Tuning& tuning = pair.tuning;
  // A copy, since a refit works in place.
  Deformation trial{deformation.linear, {{}, deformation.field.level}, deformation.frame};
  if (const Floats& nodes = deformation.field.nodes) trial.field.nodes = combine(nodes, 1, nodes, 0);
  const Grid grid = pair.fixed.grid(level);
  std::unique_ptr<Rings> rings;
  double last_fall = 0;
  for (int turn = 0; turn < tuning.ring_turns; ++turn) {
    const Affine& frame = axis->ring_from_physical;
    RingFit fit =
        fit_rings(pair, level, trial,
                  axis->is_central ? SpokeLayout::around(grid, frame) : SpokeLayout::across(grid, trial.linear, frame));
    if (!(fit.fall > greater<double>(last_fall, tuning.least_ring_fall))) break;
    rings = std::move(fit.rings);
    axis->ring_from_physical = rings->from_physical;
    refit(pair.without(rings.get()), trial);
    if (fit.fall < tuning.ring_fall_growth * last_fall) break;
    last_fall = fit.fall;
  }
  // Only now, because the first profile also holds a round sample's misfit.
  if (!rings || !are_in(pair.fixed, *rings, tuning) || !are_in(pair.moving, *rings, tuning)) return {};
  deformation = std::move(trial);
  return rings;
}

}  // namespace volmatch
