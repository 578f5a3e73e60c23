// A voxel's twelve self-similarity channels (MIND-SSC; Heinrich et al., MICCAI 2013), and arithmetic on them.
#pragma once

#include "core/compute/view.h"
#include "core/search/search_job.h"

#if defined(__SSE2__) && !defined(__CUDA_ARCH__)
#include <emmintrin.h>
#endif

namespace volmatch {

/// Three planes of four channels. A channel has seven bits, so that sums and differences of two fit a byte.
using DescriptorsIn = View<const std::uint32_t>;
using DescriptorsOut = View<std::uint32_t>;
constexpr int kDescriptorWords = 3;
/// Set in a descriptor's first word if it is missing.
constexpr std::uint32_t kMissingBit = 0x80;

/// Bytewise a - b, as signed bytes.
VM_INLINE std::uint32_t channel_differences(std::uint32_t a, std::uint32_t b) {
  return ((a | 0x80808080U) - b) ^ 0x80808080U;
}

VM_INLINE std::uint32_t channel_means(std::uint32_t a, std::uint32_t b) { return (a + b) >> 1 & 0x7F7F7F7FU; }

VM_INLINE int signed_byte(std::uint32_t word, int index) { return int(word << (24 - 8 * index)) >> 24; }

VM_INLINE int add_dot_product(std::uint32_t a, std::uint32_t b, int sum) {
#ifdef __CUDA_ARCH__
  return __dp4a(int(a), int(b), sum);
#else
  VM_UNROLL
  for (int index = 0; index < 4; ++index) sum += signed_byte(a, index) * signed_byte(b, index);
  return sum;
#endif
}

VM_INLINE int sum_of_differences(std::uint32_t a, std::uint32_t b) {
#ifdef __CUDA_ARCH__
  return int(__vsadu4(a, b));
#else
  int sum = 0;
  VM_UNROLL
  for (int shift = 0; shift < 32; shift += 8) sum += std::abs(int(a >> shift & 255) - int(b >> shift & 255));
  return sum;
#endif
}

/// The SAD of several pairs of interleaved descriptors.
struct DifferenceSum {
#if defined(__SSE2__) && !defined(__CUDA_ARCH__)
  __m128i halves{}, flags{};

  VM_INLINE void add(const ByteVoxel& a, const ByteVoxel& b) {
    const auto first = std::bit_cast<__m128i>(a), second = std::bit_cast<__m128i>(b);
    halves += _mm_sad_epu8(first, second);
    flags |= first | second;
  }
  VM_INLINE int total() const { return int(halves[0] + halves[1]); }
  VM_INLINE bool is_missing() const { return flags[1] >> 32 != 0; }
#else
  int sum = 0;
  std::uint32_t flags = 0;

  VM_INLINE void add(ByteVoxel a, ByteVoxel b) {
    VM_UNROLL
    for (int word = 0; word < kDescriptorWords; ++word) sum += sum_of_differences(a.words[word], b.words[word]);
    flags |= a.words[3] | b.words[3];
  }
  VM_INLINE int total() const { return sum; }
  VM_INLINE bool is_missing() const { return flags != 0; }
#endif
};

}  // namespace volmatch
