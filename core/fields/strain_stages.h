// From a field to its strain. Nothing reaches from one region into another.
#pragma once

#include "core/compute/stage.h"
#include "core/fields/gradient.h"
#include "core/fields/strain_measure.h"
#include "core/fields/window.h"

namespace volmatch {

/// Without data, all is one region.
struct RegionVoxels {
  Window<const std::uint16_t> numbers;

  VM_INLINE int operator()(Int3 at) const { return numbers.data == nullptr ? 1 : numbers(at); }
};

struct FieldGradient {
  Window<const Float3> field;
  RegionVoxels region_at;
  Mat3<float> index_from_physical;

  VM_INLINE Mat3<float> operator()(Int3 at) const {
    if (region_at.numbers.data == nullptr) return displacement_gradient(field, at, field.size, index_from_physical);
    return displacement_gradient(field, at, field.size, index_from_physical,
                                 [&](Int3 other) { return region_at(other) == region_at(at); });
  }
};

struct TabulateGradient {
  FieldGradient gradient;
  Window<Mat3<float>> out;

  VM_INLINE void operator()(Int3 at) const { out(out.box.first + at) = gradient(out.box.first + at); }
};

/// The mean over `length` voxels along one axis, as far as the voxel's region goes on.
struct AverageGradient {
  Window<const Mat3<float>> in;
  RegionVoxels region_at;
  Int3 step;
  int length;
  Window<Mat3<float>> out;

  VM_INLINE void operator()(Int3 at) const {
    at += out.box.first;
    Mat3<float> sum = in(at);
    float total = 1;
    for (int side = -1; side <= 1; side += 2) {
      for (int distance = 1; 2 * distance <= length; ++distance) {
        const Int3 other = at + step * (side * distance);
        if (!in.holds(other, other) || region_at(other) != region_at(at)) break;
        const float weight = 2 * distance == length ? 0.5F : 1.0F;
        sum = sum + in(other)*weight;
        total += weight;
      }
    }
    out(at) = sum * (1 / total);
  }
};

/// Region 0 gets NaN.
struct MeasureStrain {
  FieldGradient gradient;
  /// Replaces `gradient`, if it has data.
  Window<const Mat3<float>> averaged;
  StrainMeasure measure;
  Int3 first;
  Window<float> out;

  VM_INLINE void operator()(Int3 at) const {
    at += first;
    const int components = components_of(measure);
    const bool counts = gradient.region_at(at) != 0;
    StrainValues strain{};
    if (counts) strain = strain_from((averaged.data == nullptr ? gradient(at) : averaged(at)).as<double>(), measure);
    float* values = out.data + offset_of(at - out.box.first, out.box.size) * components;
    VM_UNROLL
    for (int index = 0; index < 6; ++index) {
      if (index < components) values[index] = counts ? float(strain.components[index]) : kMissing;
    }
  }
};

VM_STAGE(TabulateGradient);
VM_STAGE(AverageGradient);
VM_STAGE(MeasureStrain);

}  // namespace volmatch
