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
/// The axis stops after so many moves, or at one this short, in voxels.
constexpr int kMostAxisMoves = 6;
constexpr double kConvergedAxis = 0.04;

/// Goes on from `values` toward the least squares. The ridge keeps out what the motion does not reveal.
Floats descend(const Floats& samples, Floats values, const Tuning& tuning, int steps) {
  const double low = std::sqrt(tuning.ring_ridge), high = std::sqrt(kMostCurvature);
  const auto rate = float(squared(2 / (high + low))), momentum = float(squared((high - low) / (high + low)));
  Executor& store = samples.executor();
  Floats previous = values.shared();
  for (int step = 0; step < steps; ++step) {
    Floats next = make_image<DescendProfile>(store, values.size(), 1, SpokeSamples{samples},
                                             RingProfile{spline_coefficients(values)}, values, previous,
                                             tuning.ring_ridge, rate, momentum);
    previous = std::exchange(values, std::move(next));
  }
  return values;
}

struct Judgement {
  double fall;
  Double3 axis_move;
};

Judgement judge_profile(const Floats& samples, const Floats& coefficients) {
  Executor& store = samples.executor();
  const Image<Float3> directions = spoke_directions(store);
  const std::vector<double> sums =
      sum_channels(make_image<JudgeProfile>(store, coefficients.size(), JudgeProfile::kChannels, SpokeSamples{samples},
                                            RingProfile{coefficients}, directions.data()));
  const Mat3<double> normal{{sums[0], sums[1], 0}, {sums[1], sums[2], 0}, {0, 0, 1}};
  if (!(normal.determinant() > 0)) return {};
  return {sums[5] / sums[6], normal.inverse() * Double3{sums[3], sums[4], 0}};
}

/// Any round residual, as unequal blur leaves of a round sample, can pass for rings under a shift along the axis. But
/// taking out rings that are not there makes an image rougher.
bool are_in(const Pyramid& image, const Rings& rings) {
  const Tiler& tiler = image.tiler();
  Floats falls;
  for (const Tile& tile : tiler.tiles(image.size(rings.level), {4, 4, [](Int3 size) { return 32 * count(size); }})) {
    const Floats cells =
        make_image<CompareGradients>(tiler.device(), halved(tile.box.size), 2, image.read(rings.level, tile.box),
                                     rings.read_without(image, tile.box));
    tiler.keep_core(falls, image.size(rings.level + 1), cells, tile.coarser(1));
  }
  const std::vector<double> sums = sum_channels(falls);
  return sums[0] > 0;
}

struct RingFit {
  Rings rings;
  double fall = 0;
};

/// Fits the profile and the axis, which starts as that of `ring_from_physical`.
RingFit fit_rings(const ImagePair& pair, int level, const Deformation& deformation, Affine ring_from_physical) {
  const SpokeSampler sampler(pair, level, deformation, ring_from_physical);
  Floats values;
  for (int moves = 0;; ++moves) {
    const Floats samples = sampler.sample(ring_from_physical);
    if (!values) {
      values = Floats::zeros(samples.executor(), {samples.size().x, samples.size().z, 1});
      // Any round subject gets this far, so a few steps decide whether the rest are worth their time.
      const Floats glance = spline_coefficients(descend(samples, values.shared(), pair.tuning, kFirstSteps));
      if (!(judge_profile(samples, glance).fall > pair.tuning.least_ring_fall / 2)) return {};
    }
    values = descend(samples, std::move(values), pair.tuning, kDescentSteps);
    const Floats coefficients = spline_coefficients(values);
    const auto [fall, axis_move] = judge_profile(samples, coefficients);
    if (moves == kMostAxisMoves || !(fall > pair.tuning.least_ring_fall && length(axis_move) > kConvergedAxis))
      return {{level, ring_from_physical, Tiler::move_to(pair.device(), coefficients), &pair.fixed, 1 / sampler.gain()},
              fall};
    ring_from_physical.offset -= axis_move;
  }
}

}  // namespace

std::optional<Rings> refit_without_rings(const ImagePair& pair, int level, Deformation& deformation,
                                         const Refit& refit) {
  const std::optional<Affine> axis = find_ring_axis(pair, level, deformation);
  if (!axis) return {};
  const Tuning& tuning = pair.tuning;
  // A copy, since a refit works in place.
  Deformation trial{deformation.linear, {{}, deformation.field.level}, deformation.frame};
  if (const Floats& nodes = deformation.field.nodes) trial.field.nodes = combine(nodes, 1, nodes, 0);
  std::optional<Rings> rings;
  double last_fall = 0;
  for (int turn = 0; turn < tuning.ring_turns; ++turn) {
    RingFit fit = fit_rings(pair, level, trial, rings ? rings->from_physical : *axis);
    if (!(fit.fall > greater<double>(last_fall, tuning.least_ring_fall))) break;
    rings = std::move(fit.rings);
    refit(pair.without(rings), trial);
    if (fit.fall < tuning.ring_fall_growth * last_fall) break;
    last_fall = fit.fall;
  }
  // Only now, because the first profile also holds a round sample's misfit.
  if (!rings || !are_in(pair.fixed, *rings) || !are_in(pair.moving, *rings)) return {};
  deformation = std::move(trial);
  return rings;
}

}  // namespace volmatch
