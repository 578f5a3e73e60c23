// The exhaustive SAD search, as an executor gets it. docs/commands.md defines the result.
#pragma once

#include "core/compute/view.h"
#include "core/progress.h"

namespace volmatch {

/// A window of size n covers the offsets -(n/2) to n-1-(n/2).
struct Windows {
  Int3 patch;  ///< The template.
  Int3 search;

  VM_INLINE Int3 patch_first() const { return -(patch / 2); }
  VM_INLINE Int3 search_first() const { return -(search / 2); }
};

enum class SearchKernel {
  kAuto,
  kBlock,    ///< Each node by itself.
  kSliding,  ///< Neighbours share their sums.
};

/// Every `step`th voxel from `first`.
struct Nodes {
  Int3 first;
  Int3 size;
  int step = 1;

  VM_INLINE Int3 voxel(Int3 node) const { return first + node * step; }
  /// The size of the box of voxels from the first node to the last.
  VM_INLINE Int3 span() const { return (size - 1) * step + 1; }
};

/// A cost and its candidate's rank among ties. The least key wins, in whatever order keys are compared.
using SearchKey = unsigned long long;
constexpr int kRankBits = 24;
constexpr SearchKey kNoKey = ~SearchKey{0};

VM_INLINE constexpr SearchKey make_key(std::uint64_t cost, std::uint32_t rank) { return cost << kRankBits | rank; }
VM_INLINE constexpr std::uint64_t cost_of(SearchKey key) { return key >> kRankBits; }
VM_INLINE constexpr std::uint32_t rank_of(SearchKey key) { return key & ((1U << kRankBits) - 1); }

/// Sixteen channels of one byte, whose differences add up.
struct alignas(16) ByteVoxel {
  std::uint32_t words[4];
};

/// All pointers are in the executor's memory. One pair of volumes is set, and byte voxels need the block kernel.
struct SearchJob {
  Int3 size;
  const std::uint16_t* fixed = nullptr;
  const std::uint16_t* moving = nullptr;
  const ByteVoxel* fixed_bytes = nullptr;
  const ByteVoxel* moving_bytes = nullptr;
  std::uint32_t largest_difference = 65535;  ///< Between any fixed and any moving voxel.

  Windows windows;
  Nodes nodes;
  SearchKernel kernel = SearchKernel::kBlock;
  const std::uint32_t* ranks = nullptr;  ///< For each candidate, x running fastest.
  SearchKey* keys = nullptr;             ///< The result, one a node.
  Progress progress{};

  VM_INLINE std::uint64_t largest_cost() const { return std::uint64_t{largest_difference} * count(windows.patch); }
};

/// The longest side of a job's volumes. Every card's 3D textures hold it.
constexpr int kMaxSearchSide = 4096;

}  // namespace volmatch
