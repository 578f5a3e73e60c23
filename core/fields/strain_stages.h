// From a field to its strain. Nothing reaches from one region into another.
#pragma once

#include "core/compute/stage.h"
#include "core/fields/lanes.h"
#include "core/fields/strain_crests.h"
#include "core/fields/strain_measure.h"
#include "core/fields/window.h"

namespace volmatch {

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
  /// Those of the measure, or nine for all entries of a tensor.
  int components;
  Int3 first;
  Window<float> out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const { run<1>(at); }
  template <int Lanes>
  VM_INLINE void run(Int3 at) const {
    at += first;
    Points<Lanes> columns[3];
    VM_KEEP_LOOP for (int lane = 0; lane < Lanes; ++lane) {
      const Int3 own = at + Int3{lane, 0, 0};
      const Mat3<double> slope = (averaged.data == nullptr ? gradient(own) : averaged(own)).as<double>();
      columns[0].put(lane, slope.x), columns[1].put(lane, slope.y), columns[2].put(lane, slope.z);
    }
    float strains[kSymmetricComponents][Lanes] = {};
    // Only a loop whose measure is a constant can be vectorised.
    const auto measure_if = [&](StrainMeasure constant) {
      if (measure != constant) return;
      VM_KEEP_LOOP for (int lane = 0; lane < Lanes; ++lane) {
        const StrainValues strain = strain_from({columns[0][lane], columns[1][lane], columns[2][lane]}, constant);
        VM_UNROLL
        for (int index = 0; index < kSymmetricComponents; ++index)
          strains[index][lane] = float(strain.components[index]);
      }
    };
    VM_UNROLL
    for (int each = 0; each <= int(StrainMeasure::kLogJacobian); ++each) measure_if(StrainMeasure(each));
    float* values = out.data + offset_of(at - out.box.first, out.box.size) * components;
    VM_KEEP_LOOP for (int lane = 0; lane < Lanes; ++lane) {
      const bool counts = gradient.region_at(at + Int3{lane, 0, 0}) != 0;
      if (components > kSymmetricComponents) {
        VM_UNROLL
        for (int entry = 0; entry < 9; ++entry) {
          const int low = lesser(entry / 3, entry % 3), high = greater(entry / 3, entry % 3);
          *values++ = counts ? strains[low * (5 - low) / 2 + high][lane] : kMissing;
        }
        continue;
      }
      VM_UNROLL
      for (int index = 0; index < kSymmetricComponents; ++index) {
        if (index < components) *values++ = counts ? strains[index][lane] : kMissing;
      }
    }
  }
};

/// A bit for each voxel that is a crest, in words along x.
struct MarkCrests {
  static constexpr int kWordBits = 32;
  CrestFinder finder;
  View<std::uint32_t> out;

  VM_INLINE void operator()(Int3 word) const {
    std::uint32_t bits = 0;
    for (int bit = 0; bit < kWordBits; ++bit) {
      Crest crest{};
      if (finder.find_crest({word.x * kWordBits + bit, word.y, word.z}, crest)) bits |= 1U << bit;
    }
    out(word) = bits;
  }
};

VM_STAGE(MarkCrests);
VM_STAGE(TabulateGradient);
VM_STAGE(AverageGradient);
VM_STAGE(MeasureStrain);

}  // namespace volmatch
