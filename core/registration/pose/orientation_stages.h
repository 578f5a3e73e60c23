// Makes orientation features, and compares two images of them.
//
// A feature is the direction of the gradient without its sign: the five independent components of its traceless outer
// product. It ignores contrast, and unlike a descriptor it turns with a pose by a 5×5 matrix. Flat, missing and
// unrelated places all add nothing to a dot product of features, on average.
#pragma once

#include "core/compute/central_differences.h"
#include "core/compute/stage.h"
#include "core/registration/pose/orientation.h"

namespace volmatch {

/// The gradient's length and its square, or zeros where it is missing.
struct MeasureGradient {
  FloatsIn image;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const float size = length(central_differences(image, at));
    out(at, 0) = is_known(size) ? size : 0;
    out(at, 1) = is_known(size) ? size * size : 0;
  }
};

/// For each cell of 2×2×2 voxels: its gradient times a weight, and that weight, which is the inverse of the gradient's
/// length. A wide average with such weights comes near the median gradient (Weiszfeld, 1937), which edges do not sway.
struct WeighSlopes {
  FloatsIn image;
  float air;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel cell) const {
    constexpr float kFlat = 1e-4F;
    Float3 sum;
    float mean = 0;
    VM_UNROLL
    for (int member = 0; member < 8; ++member) {
      const float value = image.near(cell, cell_member(cell, member));
      sum += (cell_member({}, member).as<float>() - 0.5F) * value;
      mean += value / 8;
    }
    const bool counts = mean > air;
    const float weight = 1 / (length(sum) + kFlat);
    out.set_vector(cell, {counts ? sum.x * weight : 0, counts ? sum.y * weight : 0, counts ? sum.z * weight : 0});
    out(cell, 3) = counts ? weight : 0;
  }
};

/// From the wide average of WeighSlopes: what uneven lighting adds to the central differences.
struct MeanSlope {
  FloatsIn sums;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const { out.set_vector(at, sums.vector(at) / (sums(at, 3) + 1e-6F)); }
};

/// Writes the feature, of length 1 at a strong edge, then 1 if it is known, 1 if the voxel is brighter than air, and
/// its length.
struct OrientGradient {
  FloatsIn image;
  FloatsIn shading;                 ///< Of MeanSlope, at every voxel.
  Mat3<float> physical_from_index;  ///< For gradients.
  FloatsIn gradient_sums;           ///< Of what MeasureGradient wrote.
  float floor_share, air;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const float solid = image(at) > air ? 1.0F : 0.0F;
    const Float3 gradient = physical_from_index * (central_differences(image, at) - shading.vector(at) * solid);
    const Orientation feature = Orientation::of(gradient, gradient);
    // The mean over the places that have any, so that empty space does not lower it.
    const float sum = gradient_sums.data[0], usual = select_bits(sum > 0, gradient_sums.data[1] / sum, 1.0F);
    const float scale = 1 / (dot(gradient, gradient) + squared(floor_share * usual));
    VM_UNROLL
    for (int channel = 0; channel < kOrientationChannels; ++channel)
      out(at, channel) = is_known(scale) ? feature[channel] * scale : 0;
    out(at, kKnownChannel) = is_known(scale) ? 1.0F : 0.0F;
    out(at, kSolidChannel) = solid;
    out(at, kStrengthChannel) = is_known(scale) ? dot(gradient, gradient) * scale : 0;
  }
};

/// Takes the wide average out of the features: what is left tells places apart. Also weighs each place, little if it
/// lies in air or on an outline, where all gradients around point one way.
struct SharpenFeatures {
  FloatsIn features, wide;
  float thin_weight, most_coherence;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const float known = features(at, kKnownChannel), wide_known = wide(at, kKnownChannel);
    VM_UNROLL
    for (int channel = 0; channel < kOrientationChannels; ++channel)
      out(at, channel) = features(at, channel) - known * wide(at, channel) / (wide_known + 1e-3F);
    out(at, kKnownChannel) = known;
    float squares = 0;
    VM_UNROLL
    for (int channel = 0; channel < kOrientationChannels; ++channel) squares += squared(wide(at, channel));
    const float coherence = std::sqrt(squares) / (wide(at, kStrengthChannel) + 1e-6F);
    out(at, kSolidChannel) = thin_weight + squared(wide(at, kSolidChannel));
    out(at, kTextureChannel) = squared(greater(0.0F, 1 - coherence / most_coherence));
  }
};

/// The squared length of each feature.
struct MeasureFeatures {
  FloatsIn features;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const { out(at) = Orientation::load(features, at).squared_length(); }
};

/// The weighted products of two images' features: with each other, and each with itself. Then each cell's part in
/// them and its square, which give the number of cells that count. These five come twice: with `flat_weight` for
/// outlines, and with outlines counted like any place.
struct CorrelateFeatures {
  FloatsIn first, second;
  float flat_weight;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    Float3 sums;
    VM_UNROLL
    for (int channel = 0; channel < kOrientationChannels; ++channel)
      sums +=
          Float3{first(at, channel) * second(at, channel), squared(first(at, channel)), squared(second(at, channel))};
    VM_UNROLL
    for (int set = 0; set < 2; ++set) {
      const float of_outlines = set == 0 ? flat_weight : 1;
      const float weight = lesser(place_weight(first, at, of_outlines), place_weight(second, at, of_outlines)) *
                           first(at, kKnownChannel) * second(at, kKnownChannel);
      const float part = std::sqrt(sums.y * sums.z) * weight;
      out.set_vector(at, sums * weight, 5 * set);
      out(at, 5 * set + 3) = part;
      out(at, 5 * set + 4) = squared(part);
    }
  }
};

VM_STAGE(CorrelateFeatures);
VM_STAGE(MeasureGradient);
VM_STAGE(WeighSlopes);
VM_STAGE(MeanSlope);
VM_STAGE(OrientGradient);
VM_STAGE(SharpenFeatures);
VM_STAGE(MeasureFeatures);

}  // namespace volmatch
