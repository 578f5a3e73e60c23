// Compares two images' descriptors.
#pragma once

#include "core/compute/stage.h"
#include "core/registration/prepare/descriptor.h"

namespace volmatch {

/// Writes how much two images' descriptors differ as they lie, and how much when one is moved by `offset` along
/// each axis in turn. Flat and missing places add nothing to either.
struct CompareDescriptors {
  DescriptorsIn fixed, moving;
  int offset;
  FloatsOut out;

  int reach() const { return offset; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const auto difference = [&](Int3 place) {
      int sum = 0;
      VM_UNROLL
      for (int word = 0; word < kDescriptorWords; ++word)
        sum += sum_of_differences(fixed(at, word), moving.near(at, place, word));
      return sum;
    };
    const int aligned = difference(at);
    const std::uint32_t own_flags = fixed(at) | moving(at);
    int aligned_sum = 0, moved_sum = 0;
    VM_UNROLL
    for (int face = 0; face < 6; ++face) {
      const Int3 place = at + face_step(face) * offset;
      const int counts = ((own_flags | moving.near(at, place)) & kMissingBit) == 0 && fixed.size[face / 2] > 1;
      aligned_sum += counts * aligned;
      moved_sum += counts * difference(place);
    }
    out(at, 0) = float(aligned_sum) * (1.0F / 6);
    out(at, 1) = float(moved_sum) * (1.0F / 6);
  }
};

/// From the smoothed output of CompareDescriptors: 0 where any other place fits as well, 1 for a perfect match.
struct RateConfidence {
  FloatsIn differences;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    constexpr float kFaintDifference = 10;
    out(at) = greater(0.0F, (differences(at, 1) - differences(at, 0)) / (differences(at, 1) + kFaintDifference));
  }
};

/// From the same: how much structure a place has, and that again if it fits little better than its surroundings.
struct MarkUnsupported {
  FloatsIn differences;
  float least_confidence;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const float apart = differences(at, 1);
    out(at, 0) = apart;
    out(at, 1) = apart - differences(at, 0) < least_confidence * apart ? apart : 0;
  }
};

VM_STAGE(MarkUnsupported);
VM_STAGE(CompareDescriptors);
VM_STAGE(RateConfidence);

}  // namespace volmatch
