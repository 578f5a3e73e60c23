#include "core/registration/precision/spline_fit.h"

#include <algorithm>

#include "core/compute/filters.h"
#include "core/registration/precision/spline_stages.h"
#include "core/registration/refine/linear_fit.h"

namespace volmatch {
namespace {

Floats subdivide_with(Float3 even_taps, const Floats& nodes, Int3 size) {
  Floats out(nodes.executor(), size, nodes.channels());
  nodes.executor().run(pairs_of(out.all_slices()), SubdivideSpline{nodes, even_taps, out});
  return out;
}

}  // namespace

Floats spread_spline(const Floats& spline, Int3 size) { return subdivide_with({0.25F, 0.75F, 0}, spline, size); }

SplineFitter::SplineFitter(Floats equations, const Grid& grid, const Tuning& tuning)
    : equations_(std::move(equations)), grid_(grid), tuning_(tuning) {
  const std::vector<double> sums = sum_channels(equations_);
  ridge_ = tuning.spline_ridge * float((sums[0] + sums[1] + sums[2]) / double(grid.voxels())) + 1e-12F;
  for (Floats level = equations_.shared();; level = halve(level)) {
    curvatures_.push_back(smooth(level, 1));
    if (greatest(level.size()) <= 3) break;
  }
}

Floats SplineFitter::affine_part(const Floats& field) const {
  Executor& executor = field.executor();
  const Floats pull = make_image<PullToField>(executor, grid_.size, NormalEquations::kChannels, equations_, field);
  const Affine map =
      grid_.index_from_physical() * fit_linear(pull, grid_, 0, Model::kAffine) * grid_.physical_from_index;
  return make_image<LinearField>(executor, grid_.size, 3, Affine{map.linear - Mat3<double>{}, map.offset}.as<float>());
}

SplineFitter::Response SplineFitter::respond(const Floats& change, int level) const {
  Executor& executor = change.executor();
  Floats force = make_image<RemainingForce>(executor, grid_.size, 3, equations_, change);
  for (int halving = 0; halving < level; ++halving) force = halve(force);
  force = smooth(std::move(force), 1);
  Response response{Floats(executor, force.size(), 3), Floats(executor, force.size())};
  // Where the images say little, the ridge leaves the field to the coarser spacings.
  executor.run(force.size(),
               FollowForce{curvatures_[level], force, std::ldexp(ridge_, -4 * level), response.move, response.gain});
  return response;
}

Floats SplineFitter::spread(const Floats& wanted, int level) const {
  Floats move(wanted.executor(), wanted.size(), 3);
  wanted.executor().run(move.all_slices(), SmoothSpline{wanted, move});
  // A lower degree leaves ripples at the knots, which only far finer spacings would take out again.
  constexpr Float3 kQuartic = Float3{5, 10, 1} / 16;
  while (level > 0) move = subdivide_with(kQuartic, move, curvatures_[--level].size());
  return move;
}

float SplineFitter::measure_noise() const {
  Executor& executor = equations_.executor();
  const Response smooth_part = respond(Floats::zeros(executor, grid_.size, 3), 0);
  const Floats rough_force = make_image<RemainingForce>(executor, grid_.size, 3, equations_, smooth_part.move);
  const Floats rough_gain(executor, grid_.size);
  executor.run(grid_.size, FollowForce{equations_, rough_force, ridge_, smooth_part.move, rough_gain});
  const auto median = [&](const Floats& gains) {
    const Int3 size = lesser(grid_.size, Int3::all(20));
    std::vector<float> sample =
        make_image<SampleGains>(executor, size, 1, gains, curvatures_[0], ridge_ / tuning_.spline_ridge / 2).download();
    std::erase_if(sample, std::not_fn(is_known));
    std::ranges::sort(sample);
    return sample.empty() ? 0 : sample[sample.size() / 2];
  };
  // Smoothing leaves this share of white noise. Motion that is still unfitted hardly shows in the rough part.
  constexpr float kSmoothedShare = 0.375F * 0.375F * 0.375F;
  return lesser(median(smooth_part.gain), tuning_.most_noise_correlation * kSmoothedShare * median(rough_gain));
}

Floats SplineFitter::refit(const Floats& field, int finest, float noise) const {
  return combine(field, 1, descend(combine(affine_part(field), 1, field, -1), finest, noise), 1);
}

Floats SplineFitter::correction(float noise) const {
  return descend(Floats::zeros(equations_.executor(), grid_.size, 3), 0, noise);
}

Floats SplineFitter::descend(Floats change, int finest, float noise) const {
  Executor& executor = change.executor();
  for (int level = int(curvatures_.size()) - 1; level >= finest; --level) {
    Floats gate;
    for (int iteration = 0; iteration < tuning_.spline_iterations; ++iteration) {
      Response response = respond(change, level);
      const Int3 size = response.gain.size();
      if (noise > 0 && iteration == 0) {
        // Each spacing averages eight times the voxels of the next finer one.
        const float chance = std::ldexp(noise, -3 * level);
        gate = make_image<OpenGate>(executor, size, 1, smooth(response.gain, 1),
                                    redouble(smooth(halve(response.gain), 2), size), chance * tuning_.near_significance,
                                    chance * tuning_.wide_significance);
        gate = widen(gate);
      }
      if (gate) executor.run(response.move.all_slices(), Weigh{response.move, gate, response.move});
      change = combine(change, 1, spread(response.move, level), tuning_.over_relaxation);
    }
  }
  return change;
}

}  // namespace volmatch
