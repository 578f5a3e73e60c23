// Makes descriptors and pools them.
//
// A channel is the distance between the patches at two of a voxel's six neighbours. The twelve pairs point in only
// six directions, so six distance images, each read at two places, give them all.
#pragma once

#include <bit>

#include "core/compute/stage.h"
#include "core/registration/prepare/descriptor.h"

namespace volmatch {

/// For values that are not negative. Unlike lround, it vectorises.
VM_INLINE std::uint32_t rounded(float value) { return std::uint32_t(int(2 * value) + 1) / 2; }

/// The two neighbours whose patches `direction` (0 to 5) compares.
VM_INLINE constexpr Int3 first_neighbour(int direction) { return Int3::unit(direction / 2); }
VM_INLINE constexpr Int3 second_neighbour(int direction) {
  return Int3::unit((direction / 2 + 1) % 3) * (direction % 2 * 2 - 1);
}

/// Squared differences, summed over the patch's y and z. Each is kept as the upper half of a float.
template <int Dilation>
struct PatchDistances {
  static constexpr int kGpuRows = 8;
  static constexpr bool kVectorisesEnds = true;
  FloatsIn image;
  DescriptorsOut out;

  static constexpr int reach() { return Dilation; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    VM_UNROLL
    for (int word = 0; word < kDescriptorWords; ++word) {
      out(at, word) = upper_half(at, 2 * word) | upper_half(at, 2 * word + 1) << 16;
    }
  }

  template <class Voxel>
  VM_INLINE std::uint32_t upper_half(Voxel at, int direction) const {
    const auto distance = [&](int y, int z) {
      const Int3 centre = at + Int3{0, y, z};
      return squared(image.near(at, centre + first_neighbour(direction) * Dilation) -
                     image.near(at, centre + second_neighbour(direction) * Dilation));
    };
    const auto slice = [&](int z) { return distance(-1, z) + distance(1, z) + distance(0, z); };
    const float sum = slice(-1) + slice(1) + slice(0);
    return is_known(sum) ? (std::bit_cast<std::uint32_t>(sum) + 0x8000) >> 16 : 0x7FC0;
  }
};

template <int Dilation>
struct Describe {
  static constexpr int kGpuRows = 4;
  static constexpr bool kVectorisesEnds = true;
  DescriptorsIn distances;
  float noise_floor;  ///< Distances well below this count as no structure.
  DescriptorsOut out;

  static constexpr int reach() { return Dilation + 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    float channels[12];
    VM_UNROLL
    for (int channel = 0; channel < 12; channel += 2) {
      const int direction = channel / 2;
      const Int3 opposite = at - (first_neighbour(direction) + second_neighbour(direction)) * Dilation;
      channels[channel] = patch_distance(at, at, direction);
      channels[channel + 1] = patch_distance(at, opposite, direction);
    }
    float lowest = channels[0], sum = channels[0];
    VM_UNROLL
    for (int channel = 1; channel < 12; ++channel) {
      lowest = lesser(lowest, channels[channel]);
      sum += channels[channel];
    }
    // (1 - x/4)⁴ stands in for exp(-x), which processors round differently.
    const float scale = 0.25F / (greater(sum * (1.0F / 12) - lowest, 0.0F) + noise_floor);
    VM_UNROLL
    for (int word = 0; word < kDescriptorWords; ++word) {
      std::uint32_t doubled = 0;  // All four bytes are then rounded at once.
      VM_UNROLL
      for (int byte = 0; byte < 4; ++byte) {
        const float similarity = squared(squared(greater(0.0F, 1 - (channels[4 * word + byte] - lowest) * scale)));
        doubled += std::uint32_t(int(similarity * 254)) << 8 * byte;
      }
      out(at, word) = channel_means(doubled, 0x01010101U) | (word == 0 && !is_known(sum) ? kMissingBit : 0);
    }
  }

  template <class Voxel>
  VM_INLINE float patch_distance(Voxel at, Int3 centre, int direction) const {
    const auto column = [&](int x) {
      const std::uint32_t word = distances.near(at, centre + Int3{x, 0, 0}, direction / 2);
      return std::bit_cast<float>(direction % 2 == 0 ? word << 16 : word & 0xFFFF0000U);
    };
    return column(-1) + column(1) + column(0);
  }
};

/// The mean of each cell's known descriptors.
struct PoolDescriptors {
  static constexpr bool kVectorisesEnds = true;
  DescriptorsIn in;
  DescriptorsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel cell) const {
    std::uint32_t keep[8];
    int known = 0;
    VM_UNROLL
    for (int member = 0; member < 8; ++member) {
      keep[member] = (in.near(cell, cell_member(cell, member)) & kMissingBit) == 0 ? 0x00FF00FFU : 0;
      known += int(keep[member] & 1);
    }
    const float share = 1 / float(greater(known, 1));
    const auto mean = [&](std::uint32_t sum) { return rounded(float(int(sum & 0xFFFF)) * share); };
    VM_UNROLL
    for (int word = 0; word < kDescriptorWords; ++word) {
      std::uint32_t even = 0, odd = 0;
      VM_UNROLL
      for (int member = 0; member < 8; ++member) {
        const std::uint32_t packed = in.near(cell, cell_member(cell, member), word);
        even += packed & keep[member];
        odd += packed >> 8 & keep[member];
      }
      const std::uint32_t flag = word == 0 && known < 3 ? kMissingBit : 0;
      out(cell, word) = mean(even) | mean(odd) << 8 | mean(even >> 16) << 16 | mean(odd >> 16) << 24 | flag;
    }
  }
};

/// Puts a descriptor's words side by side, for the searches. The fourth word is 1 if it is missing.
struct InterleaveDescriptors {
  DescriptorsIn in;
  Int3 border;  ///< Voxels before the first of `in`. They and those after its last are missing.
  /// If set, a missing voxel takes some distant voxel of this image, and so costs what an unrelated one does.
  DescriptorsIn filler;
  View<ByteVoxel> out;

  VM_INLINE void operator()(Int3 at) const {
    DescriptorsIn source = in;
    Int3 from = at - border;
    // One more voxel completes the last cell of an odd size.
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis) from[axis] -= from[axis] == in.size[axis] ? in.size[axis] % 2 : 0;
    const bool missing = !in.contains(from) || (in(from)&kMissingBit) != 0;
    if (missing && filler.data == nullptr) {
      out(at) = {{0, 0, 0, 1}};
      return;
    }
    if (missing) {
      const std::uint32_t scrambled = std::uint32_t(offset_of(at, out.size) + 1) * 2654435761U;
      source = filler;
      from = voxel_at(scrambled % std::uint32_t(count(filler.size)), filler.size);
    }
    out(at) = {{source(from, 0) & ~kMissingBit, source(from, 1), source(from, 2), 0}};
  }
};

using PatchDistancesNear = PatchDistances<1>;
VM_STAGE(PatchDistancesNear);
using PatchDistancesWide = PatchDistances<2>;
VM_STAGE(PatchDistancesWide);
using DescribeNear = Describe<1>;
VM_STAGE(DescribeNear);
using DescribeWide = Describe<2>;
VM_STAGE(DescribeWide);
VM_STAGE(PoolDescriptors);
VM_STAGE(InterleaveDescriptors);

}  // namespace volmatch
