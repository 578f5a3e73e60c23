// Compares the intensities of two images that differ by little more than noise.
#pragma once

#include "core/compute/central_differences.h"
#include "core/compute/stage.h"
#include "core/fields/tensor.h"
#include "core/registration/precision/wide_gains.h"
#include "core/registration/terms/cell_residuals.h"
#include "core/registration/terms/local_statistics.h"
#include "core/registration/terms/normal_equations.h"

namespace volmatch {

/// From smoothed moments: the gain, the offset, and the share of the variance that they explain.
struct FitWideGains {
  FloatsIn moments;
  IntensityModel model;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const LocalGain fit(LocalStatistics(moments, at), model);
    out.set_vector(at, {fit.gain, fit.offset, squared(fit.correlation)});
  }
};

/// Each cell's normal equations, and its squared residuals with their number.
struct PreciseTerm {
  FloatsIn fixed, warped;
  WideGains gains;
  FloatsOut squares, out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel cell) const {
    const Float3 fit = gains(cell);
    const CellResiduals residuals(fixed, warped, cell, fit.x, fit.y);
    (residuals.equations * fit.z).store(out, cell);
    squares(cell, 0) = residuals.squares;
    squares(cell, 1) = residuals.known;
  }
};

/// From PreciseTerm's squares, smoothed: a half where the residuals' variance is `floor`.
VM_INLINE float inlier_share(FloatsIn squares, Int3 cell, float floor) {
  return floor / (floor + squares(cell, 0) / greater(squares(cell, 1), 1e-3F));
}

/// For each cell: 1, its mean squared gradient, its mean squared residual, and their product, each times its voxels.
struct PairResidualWithGradient {
  static constexpr int kChannels = 4;
  FloatsIn equations, squares;  ///< From PreciseTerm.
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const float slopes = NormalEquations::load(equations, at).curvature.trace(), known = squares(at, 1);
    out.set_vector(at, {known, slopes, squares(at, 0)});
    out(at, 3) = slopes * squares(at, 0) / greater(known, 1.0F);
  }
};

/// Blurs with [tap, 1 - 2 tap, tap] along each axis.
struct Blur {
  static constexpr int kGpuRows = 8;
  FloatsIn in;
  Float3 taps;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const auto blend = [](float before, float middle, float after, float tap) {
      return (before + after) * tap + middle * (1 - 2 * tap);
    };
    const auto value = [&](int x, int y, int z) { return in.near(at, at + Int3{x, y, z}); };
    const auto row = [&](int y, int z) { return blend(value(-1, y, z), value(0, y, z), value(1, y, z), taps.x); };
    const auto slice = [&](int z) { return blend(row(-1, z), row(0, z), row(1, z), taps.y); };
    out(at) = blend(slice(-1), slice(0), slice(1), taps.z);
  }
};

/// The sums for regressing the residual on the second derivatives of the images' mean, which is what unequal blur
/// leaves, and on the mean and a constant. For each product of two of these six, from one voxel of each of eight cells.
struct BlurTerm {
  static constexpr int kTerms = 6, kChannels = kTerms * (kTerms + 1) / 2;
  FloatsIn fixed, warped, squares;
  WideGains gains;
  float floor;
  FloatsOut out;

  VM_INLINE void operator()(Int3 block) const {
    float sums[kChannels] = {};
    const Float3 fit = gains(block * 2);
    for (int member = 0; member < 8; ++member) {
      const Int3 cell = lesser(cell_member(block, member), squares.size - 1), at = cell * 2;
      const auto mean = [&](Int3 place) { return (fixed.nearest(place) + fit.x * warped.nearest(place) + fit.y) / 2; };
      const auto bend = [&](Int3 step) { return mean(at - step) + mean(at + step) - 2 * mean(at); };
      const float terms[kTerms] = {
          bend({1, 0, 0}), bend({0, 1, 0}), bend({0, 0, 1}), mean(at), 1, 2 * (fixed.nearest(at) - mean(at))};
      if (!is_known(terms[0] + terms[1] + terms[2])) continue;
      const float weight = fit.z * inlier_share(squares, cell, floor);
      VM_UNROLL
      for (int row = 0; row < kTerms; ++row) {
        VM_UNROLL
        for (int column = 0; column <= row; ++column)
          sums[row * (row + 1) / 2 + column] += weight * terms[row] * terms[column];
      }
    }
    VM_UNROLL
    for (int channel = 0; channel < kChannels; ++channel) out(block, channel) = sums[channel];
  }
};

/// Weighs each cell's equations and moments, in place, by the inverse of the residuals' variance around it. So what
/// has no match has little say. Near a jump it has less still, since a crack's dark gap would push both sides away.
struct WeighByResidual {
  FloatsIn squares;
  FloatsIn jumps;  ///< On the next coarser grid. It may be empty.
  float floor, outlier_floor;
  FloatsOut equations, moments, outliers;

  VM_INLINE void operator()(Int3 at) const {
    const float inliers = inlier_share(squares, at, outlier_floor);
    const bool is_near_jump = jumps.data != nullptr && jumps(at / 2) > 0;
    const float share = inlier_share(squares, at, floor) * (is_near_jump ? inliers : 1);
    NormalEquations own = NormalEquations::load({equations.data, equations.size}, at) * (share / floor);
    own.store(equations, at);
    outliers(at) = (1 - inliers) * moments(at, 0) / 8;
    VM_UNROLL
    for (int channel = 0; channel < 6; ++channel) moments(at, channel) *= share;
  }
};

/// The outer products of the images' mean gradient, and of half their difference. Noise adds alike to both, and texture
/// that the images share only to the first. From one voxel of each of eight cells.
struct GatherGradients {
  static constexpr int kChannels = 12;
  FloatsIn fixed, warped, squares;
  WideGains gains;
  float floor;
  FloatsOut out;

  VM_INLINE void operator()(Int3 block) const {
    Symmetric<float> mean{}, difference{};
    const Float3 fit = gains(block * 2);
    for (int member = 0; member < 8; ++member) {
      const Int3 cell = lesser(cell_member(block, member), squares.size - 1), at = cell * 2;
      const Float3 first = central_differences(fixed, at), second = central_differences(warped, at) * fit.x;
      if (!is_known(dot(first, second))) continue;
      const float weight = inlier_share(squares, cell, floor) / floor;
      mean = mean + Symmetric<float>::outer(first + second) * weight;
      difference = difference + Symmetric<float>::outer(first - second) * weight;
    }
    out.set_vector(block, mean.diagonal, 0), out.set_vector(block, mean.mixed, 3);
    out.set_vector(block, difference.diagonal, 6), out.set_vector(block, difference.mixed, 9);
  }
};

/// From smoothed GatherGradients: Wiener's filter for a gradient, which keeps of each direction the share that is
/// texture.
struct FilterForGradients {
  FloatsIn gradients;
  float least_ratio;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const Symmetric<float> all{gradients.vector(at, 0), gradients.vector(at, 3)},
        noise{gradients.vector(at, 6), gradients.vector(at, 9)};
    const PrincipalAxes<float> principal = principal_axes(all.full());
    Float3 shares;
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const float power = greater(principal.values[axis], 0.0F) + 1e-20F;
      shares[axis] =
          clamped(1 - least_ratio * dot(principal.axes[axis], noise * principal.axes[axis]) / power, 0.0F, 1.0F);
    }
    const auto filter = Symmetric<float>::along(principal.axes, shares);
    out.set_vector(at, filter.diagonal, 0), out.set_vector(at, filter.mixed, 3);
  }
};

/// Makes the equations, in place, those of filtered gradients. Noise then adds no curvature, which would hold the field
/// where it is, and a direction without texture has no say.
struct FilterGradients {
  FloatsIn filters;
  FloatsOut equations;

  VM_INLINE void operator()(Int3 at) const {
    const Symmetric<float> filter{filters.vector(at, 0), filters.vector(at, 3)};
    const NormalEquations own = NormalEquations::load({equations.data, equations.size}, at);
    const auto column = [&](int axis) { return filter * (own.curvature * (filter * Float3::unit(axis))); };
    const Float3 x = column(0), y = column(1), z = column(2);
    NormalEquations{{greater(Float3{x.x, y.y, z.z}, Float3{}), {y.z, z.x, x.y}}, filter * own.force}.store(equations,
                                                                                                           at);
  }
};

/// The mean squared gradient that each cell's moments show in the fixed image.
struct MeasureSlopes {
  FloatsIn moments;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const { out(at) = 4 * LocalStatistics(moments, at).fixed_variance; }
};

/// 1 where a window leaves more unexplained than `floor` and a shift would. Those that meet a face or a gap are left
/// out, since one image may repeat its last voxels there.
struct MarkStrays {
  FloatsIn windows, slopes;
  float floor, squared_shift;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const LocalStatistics local(windows, at);
    const bool is_whole = local.known > 7.99F && least(lesser(at, out.size - 1 - at)) > 0;
    out(at) = float(is_whole && local.residual() > floor + squared_shift * slopes(at));
  }
};

/// 1 where the field has yielded, and yet the images still differ by far more than noise.
struct MarkChangedShape {
  FloatsIn held, outliers;
  float least_outliers;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    out(at) = clamped(2 - 4 * held(at), 0.0F, 1.0F) * clamped((outliers(at) - least_outliers) * 10, 0.0F, 1.0F);
  }
};

/// Goes from `first` to `second` as `shares` go from 0 to 1.
struct MixFields {
  FloatsIn first, second, shares;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const { out.set_vector(at, mix(first.vector(at), second.vector(at), shares(at))); }
};

struct SampleLattice {
  FloatsIn image;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const int channel = take_channel(at, out.size);
    out(at, channel) = image((at * 2 + 1) * image.size / (out.size * 2), channel);
  }
};

VM_STAGE(FitWideGains);
VM_STAGE(PreciseTerm);
VM_STAGE(PairResidualWithGradient);
VM_STAGE(Blur);
VM_STAGE(MeasureSlopes);
VM_STAGE(BlurTerm);
VM_STAGE(GatherGradients);
VM_STAGE(FilterForGradients);
VM_STAGE(FilterGradients);
VM_STAGE(WeighByResidual);
VM_STAGE(MarkStrays);
VM_STAGE(MarkChangedShape);
VM_STAGE(MixFields);
VM_STAGE(SampleLattice);

}  // namespace volmatch
