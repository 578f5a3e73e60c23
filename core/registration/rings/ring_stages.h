// Fits rings to a residual and takes them out of an image. Rings P leave P(x) - P(y) where the point x matches y.
#pragma once

#include "core/compute/central_differences.h"
#include "core/compute/stage.h"
#include "core/registration/rings/ring_profile.h"

namespace volmatch {

/// How much a square has fallen, from -1 to 1. In a mean of these, no outline or crack decides.
VM_INLINE float fall_of(float before, float after) { return (before - after) / (before + after + 1e-20F); }

/// The residual at whole radii (x) and heights (z) on spokes (y) about the axis, and then the matching places.
struct SpokeSamples {
  static constexpr int kChannels = 4;
  FloatsIn values;
  float first_radius;

  VM_INLINE float residual(Int3 at) const { return values(at); }
  VM_INLINE Float3 match(Int3 at) const { return values.vector(at, 1); }
  /// Near a face, the same spoke of the other image may be missing. A short move alone would then ask for the profile's
  /// slope, not its bend, and the descent would diverge.
  VM_INLINE bool counts(Int3 at) const {
    if (!is_known(residual(at))) return false;
    if (is_known(residual({at.x, (at.y + values.size.y / 2) % values.size.y, at.z}))) return true;
    return squared(radius_of(match(at)) - first_radius - float(at.x)) + squared(match(at).z - float(at.z)) > 2;
  }
  /// What is left of the residual, where the profile's value at the sample itself is `own`.
  VM_INLINE float left(Int3 at, const RingProfile& profile, float own) const {
    return residual(at) - (own - profile(match(at)));
  }
};

/// Fills in those of a box of SpokeSamples that lie in a tile's core. Each lies as far to one side of its spoke as
/// its match does to the other. So both images sample the same pairs of voxels, and their noise cancels in the
/// profile's long waves, which the motion hardly reveals.
struct SampleSpokes {
  FloatsIn residual;  ///< B-spline coefficients, on the tile's box.
  FloatsIn nodes;     ///< On the next coarser grid.
  View<const Float3> directions;
  float first_radius;
  Int3 first_sample;
  Float3 box_first, core_first, core_end, last_voxel;
  AffineMap<float> voxel_from_ring, ring_from_moved;
  float offset;
  FloatsOut samples;

  VM_INLINE void operator()(Int3 at) const {
    const Int3 sample = first_sample + at;
    const Float3 direction = directions({sample.x, sample.y % directions.size.y, 0});
    if (!is_known(direction.x)) return;
    const float radius = first_radius + float(sample.x);
    const Float3 tangent{-direction.y, direction.x, 0};
    const auto voxel_beside = [&](float aside) {
      const float sine = clamped(aside / greater(radius, 1.0F), -0.7F, 0.7F);
      return voxel_from_ring((direction * std::sqrt(1 - sine * sine) + tangent * sine) * radius +
                             Float3{0, 0, float(sample.z)});
    };
    // The linear map alone says whose sample this is, so that all tiles agree.
    const float aside = -dot(tangent, ring_from_moved(voxel_beside(0))) / 2;
    const Float3 near = voxel_beside(aside);
    if (!(least(near + 0.5F - core_first) >= 0 && least(core_end - (near + 0.5F)) > 0)) return;
    const Float3 voxel = voxel_beside(aside - clamped((aside + dot(tangent, match_of(near))) / 2, -3.0F, 3.0F));
    if (least(lesser(voxel, last_voxel - voxel)) < -0.01F) return;
    samples(at) = interpolate_cubic(voxel - box_first, residual.size, residual) - offset;
    samples.set_vector(at, match_of(voxel), 1);
  }

  VM_INLINE Float3 match_of(Float3 voxel) const {
    const auto node = [&](Int3 corner) { return nodes.vector(corner); };
    return ring_from_moved(voxel + interpolate_linear((voxel - box_first) / 2 - 0.25F, nodes.size, node) * 2);
  }
};

/// One step of the heavy-ball method on the profile's values. The spokes of both images together give the whole
/// gradient at a radius and height, so nothing is scattered.
struct DescendProfile {
  SpokeSamples samples;
  RingProfile profile;
  FloatsIn values, previous;
  float ridge, rate, momentum;
  FloatsOut out;

  VM_INLINE void operator()(Int3 node) const {
    const int spokes = samples.values.size.y;
    const float own = values(node);
    float sum = 0;
    for (Int3 at{node.x, 0, node.y}; at.y < spokes; ++at.y) {
      if (samples.counts(at)) sum += samples.left(at, profile, own);
    }
    out(node) = own + rate * (sum / float(spokes) - ridge * own) + momentum * (own - previous(node));
  }
};

/// Sums over the spokes: the normal equations for a move of the axis (xx, xy, yy; x, y), and how much the residuals
/// fall, with their number.
struct JudgeProfile {
  static constexpr int kChannels = 7;
  SpokeSamples samples;
  RingProfile profile;
  View<const Float3> directions;
  FloatsOut out;

  VM_INLINE void operator()(Int3 node) const {
    const Float3 on_x{samples.first_radius + float(node.x), 0, float(node.y)};
    const float own = profile(on_x), own_slope = profile.gradient(on_x).x;
    Float3 normal, pull;
    float fall = 0, known = 0;
    for (Int3 at{node.x, 0, node.y}; at.y < samples.values.size.y; ++at.y) {
      if (!samples.counts(at)) continue;
      const float before = samples.residual(at), after = samples.left(at, profile, own);
      const Float3 direction = directions({at.x, at.y % directions.size.y, 0});
      const Float3 slope = profile.gradient(samples.match(at)) - direction * own_slope;
      normal += {slope.x * slope.x, slope.x * slope.y, slope.y * slope.y};
      pull += slope * after;
      fall += fall_of(squared(before), squared(after));
      known += 1;
    }
    out.set_vector(node, normal, 0);
    out.set_vector(node, {pull.x, pull.y, fall}, 3);
    out(node, 6) = known;
  }
};

struct SubtractRings {
  FloatsIn image;
  Int3 first;
  AffineMap<float> ring_from_voxel;
  RingProfile profile;
  float scale;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    out(at) = image(at) - scale * profile(ring_from_voxel((first + at).as<float>()));
  }
};

/// How much the squared gradient falls from one image to the other, at one voxel of each cell, and whether it is known.
struct CompareGradients {
  FloatsIn before, after;
  FloatsOut out;

  VM_INLINE void operator()(Int3 cell) const {
    const Float3 first = central_differences(before, cell * 2), second = central_differences(after, cell * 2);
    const float fall = fall_of(dot(first, first), dot(second, second));
    out(cell, 0) = is_known(fall) ? fall : 0;
    out(cell, 1) = is_known(fall) ? 1 : 0;
  }
};

VM_STAGE(SampleSpokes);
VM_STAGE(DescendProfile);
VM_STAGE(JudgeProfile);
VM_STAGE(SubtractRings);
VM_STAGE(CompareGradients);

}  // namespace volmatch
