#include "core/registration/precision/smooth_field.h"

#include <numbers>

#include "core/compute/filters.h"
#include "core/registration/motion/linear_fit.h"
#include "core/registration/precision/bending_solver.h"
#include "core/registration/precision/bending_stages.h"
#include "core/registration/precision/knot_stages.h"
#include "core/registration/precision/lattice_sample.h"
#include "core/registration/warp/frame_stages.h"

namespace volmatch {
namespace {

/// In voxels.
constexpr double kKnotSpacing = 4, kNodeSpacing = 2;
/// What white noise gives as `UsualPlace::noise`.
constexpr double kWhiteNoise = 0.07;
/// Forces that are stronger than this multiple of kWhiteNoise come from motion that the field has yet to follow.
constexpr double kMostNoiseExcess = 3;
/// The last round's move is this many times as long as its equations ask.
constexpr float kLastOvershoot = 1.8F;

/// What the equations say at the usual place with texture.
struct UsualPlace {
  double curvature;  ///< Along one direction.
  /// The power of the forces over the curvature. It is higher for noise that is correlated over many voxels.
  double noise;

  /// From smoothed MeasureForces.
  explicit UsualPlace(const Floats& forces) {
    const std::vector<float> sample = sample_lattice(forces);
    const std::size_t places = sample.size() / 2;
    std::vector<WeightedValue> curvatures, ratios;
    for (std::size_t place = 0; place < places; ++place) {
      const float trace = sample[place], weight = std::sqrt(trace);
      curvatures.push_back({trace / 3, weight});
      ratios.push_back({sample[places + place] / (trace + 1e-20F), weight});
    }
    curvature = greater(quantile(std::move(curvatures), 0.5), 1e-6F);
    noise = quantile(std::move(ratios), 0.25);
  }
};

/// The bending weight, over the curvature, that leaves 90% of a wave of this length.
double bending_for(double wavelength) {
  const double phase = 2 * std::numbers::pi * kKnotSpacing / wavelength;
  const double interpolated = std::pow(std::cos(phase / 4) * std::cos(phase / 8), 6);
  return interpolated / 9 / std::pow(2 * std::sin(phase / 2), 4);
}

/// The affine part of `knots`, as far as `equations` measure it.
Floats even_part(const Floats& equations, const Floats& knots) {
  Executor& executor = knots.executor();
  const Int3 size = knots.size();
  // A knot is two of the displacements' units long.
  const Affine map = fit_linear(
      make_image<AskForField>(executor, size, NormalEquations::kChannels, equations, combine(knots, 0.5F, knots, 0)),
      Grid{size}, 0, Model::kAffine);
  return make_image<LinearField>(executor, size, 3,
                                 Affine{(map.linear - Mat3<double>{}) * 2.0, map.offset * 2}.as<float>());
}

}  // namespace

SmoothField::SmoothField(const Floats& nodes, const Floats& jumps, const FilterWidth& filter, const Tuning& tuning)
    : jumps_(jumps), filter_(filter), tuning_(tuning) {
  replace(nodes);
}

void SmoothField::replace(const Floats& nodes) {
  knots_ = make_image<GatherKnots>(nodes.executor(), jumps_.size(), 3, nodes, jumps_, tuning_.least_jump / 4);
  held_ = {};
}

Floats SmoothField::nodes(const Floats& before) const {
  return make_image<SpreadKnots>(before.executor(), before.size(), 3, knots_, jumps_, before, tuning_.least_jump / 4);
}

double SmoothField::follow(Floats equations, const std::optional<Yielding>& yielding) {
  Executor& store = knots_.executor();
  const Int3 size = knots_.size();
  const Floats origin = knots_.shared();
  const auto forces_left = [&](int passes) {
    return smooth(make_image<MeasureForces>(store, size, 2, equations, origin, knots_), passes);
  };
  const Floats surroundings = upsample(smooth(halve(forces_left(0)), 1), size);
  const UsualPlace usual(surroundings);
  const double curvature = usual.curvature, noise = clamped(usual.noise / kWhiteNoise, 1.0, kMostNoiseExcess);
  // A node has eight voxels, and its displacement counts two of them.
  const double information = curvature / 32 / noise;
  const double widening = std::cbrt(1 + tuning_.faint_information / information);
  resolution_ = greater(kFinestResolution, filter_.resolution.value_or(filter_.clean_resolution * widening));
  const double stiffness = bending_for(resolution_);
  evidence_.unit = kNodeSpacing;
  evidence_.unseen_factor = float(squared(widening));
  evidence_.noise_factor = tuning_.precise_noise_factor;
  evidence_.penalty = {.bending = float(curvature * stiffness),
                       .stretching = float(curvature * squared(tuning_.stretch_length / kKnotSpacing))};

  const Floats edges = make_image<MarkEdges>(store, size, 3, knots_, jumps_, tuning_.least_jump / 4);
  // Beside jumps, a piece without texture would drift away.
  damping_ = float(0.02 * curvature);
  store.run(size, DampNearJumps{jumps_, damping_, equations});
  // The penalty on stretching would otherwise take something off an even strain.
  const Floats even = even_part(equations, origin), uneven = combine(origin, 1, even, -1);
  const BendingProblem problem{equations, uneven, edges, evidence_.shares, evidence_.penalty};
  // The penalty starts whole everywhere, so that only the images relax it, and not the roughness of the starting field.
  if (!held_) held_ = Floats::uploaded(store, std::vector<float>(count(size), 1).data(), size);
  const auto solve = [&] {
    evidence_.shares = make_image<FollowTexture>(store, size, 1, held_, surroundings, float(3 * curvature),
                                                 float(lesser(1.0, tuning_.faint_information / information)), 3.0F);
    knots_ = combine(solve_bending(problem, combine(knots_, 1, even, -1), tuning_.bending_iterations), 1, even, 1);
  };
  solve();
  if (yielding) {
    const double excess = yielding->is_noise_strong ? greater(noise, usual.noise / kWhiteNoise) : noise;
    // The integral of the filter's squared second differences over white noise.
    const double noise_bending = 0.031 * std::pow(stiffness, -1.75) * excess / curvature;
    const Floats bending = smooth(make_image<MeasureBending>(store, size, 1, knots_, edges), 1);
    held_ = make_image<YieldToForces>(
        store, size, 1, held_, bending, forces_left(1), tuning_.yield_rate, float(0.1 * curvature),
        float(tuning_.yield_significance * yielding->distrust * excess * kWhiteNoise),
        float(tuning_.least_yielded_bending * noise_bending), tuning_.least_bending_share);
  }
  solve();

  const std::vector<double> sums =
      sum_channels(make_image<WeighMove>(store, size, 3, equations, origin, knots_, held_, tuning_.fine_share / 2));
  needs_nodes_ = sums[2] > 0;
  const double move = sums[0] > 0 ? kNodeSpacing * std::sqrt(std::sqrt(sums[1] / sums[0])) : 0;
  // Each round removes only about half of the shortest waves' error, since the equations are averaged over their knots.
  // Once nothing else is left, the last round therefore goes further than it is asked to.
  if (move < tuning_.converged_precision) knots_ = combine(knots_, kLastOvershoot, origin, 1 - kLastOvershoot);
  store.run(size, ShiftEquations{origin, knots_, equations});
  evidence_.equations = std::move(equations);
  return move;
}

Floats SmoothField::follow_nodes(const Floats& equations, const Floats& nodes, const Tile& tile,
                                 const Tiler& tiler) const {
  Executor& device = nodes.executor();
  const Int3 size = nodes.size();
  const auto on_nodes = [&](const Floats& values) { return upsample(tiler.fetch(values, tile.box.coarser(2)), size); };
  const Floats jumps = on_nodes(jumps_), shares = on_nodes(evidence_.shares);
  const Floats edges = make_image<MarkEdges>(device, size, 3, nodes, jumps, tuning_.least_jump / 4);
  // Half the spacing gives a quarter of the second differences.
  const Penalty penalty{.bending = 16 * evidence_.penalty.bending, .stretching = 4 * evidence_.penalty.stretching};
  device.run(size, DampNearJumps{jumps, damping_, equations});
  const Floats fine = solve_bending({equations, nodes, edges, shares, penalty}, nodes, tuning_.bending_iterations);
  return make_image<TakeWhereYielded>(device, size, 3, nodes, fine, on_nodes(held_), tuning_.fine_share);
}

}  // namespace volmatch
