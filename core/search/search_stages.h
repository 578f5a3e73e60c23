// Parts of the exhaustive search that need no kernel of their own.
#pragma once

#include "core/compute/stage.h"
#include "core/search/search_job.h"

namespace volmatch {

VM_INLINE std::uint32_t absolute_difference(std::uint16_t a, std::uint16_t b) { return a > b ? a - b : b - a; }

/// Adds some rows of the template to the costs of the six displacements around each node's best one.
struct AddNeighbourCosts {
  View<const std::uint16_t> fixed, moving;
  Windows windows;
  Nodes nodes;
  View<const SearchKey> keys;
  const Int3* candidates_by_rank;
  int first_row, end_row;
  View<std::uint64_t> costs;

  VM_INLINE void operator()(Int3 node) const {
    const Int3 best = candidates_by_rank[rank_of(keys(node))];
    for (int face = 0; face < 6; ++face) {
      std::uint64_t sum = 0;
      for (int row = first_row; row < end_row; ++row) {
        Int3 at = nodes.voxel(node) + windows.patch_first() + Int3{0, row % windows.patch.y, row / windows.patch.y};
        for (int x = 0; x < windows.patch.x; ++x, ++at.x) {
          sum += absolute_difference(fixed.nearest(at), moving.nearest(at + best + face_step(face)));
        }
      }
      costs(node, face) += sum;
    }
  }
};

/// Near its minimum a sum of absolute differences is a V, so the offset comes from two lines, not from a parabola.
struct FitSubvoxel {
  View<const SearchKey> keys;
  View<const std::uint64_t> neighbour_costs;
  Int3 search;
  View<Float3> offsets;

  VM_INLINE void operator()(Int3 node) const {
    const auto best = double(cost_of(keys(node)));
    Float3 offset;
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const auto before = double(neighbour_costs(node, 2 * axis));
      const auto after = double(neighbour_costs(node, 2 * axis + 1));
      const double slope = greater(before, after) - best;
      const bool fits = search[axis] > 1 && best > 0 && slope > 0;
      offset[axis] = fits ? float(clamped((before - after) / (2 * slope), -0.5, 0.5)) : 0.0F;
    }
    offsets(node) = offset;
  }
};

/// Calls `emit(node, sum)` with the sum of `value(i)` over each node's window along one axis.
template <class Value, class Emit>
VM_INLINE void slide_window(int window, int nodes, int step, const Value& value, const Emit& emit) {
  std::uint64_t sum = 0;
  int first = 0;
  int end = 0;
  for (int node = 0; node < nodes; ++node) {
    for (; end < node * step + window; ++end) sum += value(end);
    for (; first < node * step; ++first) sum -= value(first);
    emit(node, sum);
  }
}

// The next three are one candidate of a sliding search with any template, one line a call.

struct SlideAlongZ {
  View<const std::uint16_t> fixed, moving;
  Int3 first_voxel, displacement;
  int window, step;
  View<std::uint32_t> sums;

  VM_INLINE void operator()(Int3 line) const {
    const auto difference = [&](int z) {
      const Int3 at = first_voxel + Int3{line.x, line.y, z};
      return absolute_difference(fixed.nearest(at), moving.nearest(at + displacement));
    };
    slide_window(window, sums.size.z, step, difference, [&](int z, std::uint64_t sum) {
      sums({line.x, line.y, z}) = std::uint32_t(sum);
    });
  }
};

struct SlideAlongY {
  View<const std::uint32_t> in;
  int window, step;
  View<std::uint64_t> sums;

  VM_INLINE void operator()(Int3 line) const {
    const auto value = [&](int y) { return in({line.x, y, line.z}); };
    slide_window(window, sums.size.y, step, value, [&](int y, std::uint64_t sum) { sums({line.x, y, line.z}) = sum; });
  }
};

struct SlideAlongX {
  View<const std::uint64_t> in;
  int window, step;
  const std::uint32_t* rank;
  View<SearchKey> keys;

  VM_INLINE void operator()(Int3 line) const {
    const auto value = [&](int x) { return in({x, line.y, line.z}); };
    slide_window(window, keys.size.x, step, value, [&](int x, std::uint64_t cost) {
      SearchKey& key = keys({x, line.y, line.z});
      key = lesser(key, make_key(cost, *rank));
    });
  }
};

VM_STAGE(AddNeighbourCosts);
VM_STAGE(FitSubvoxel);
VM_STAGE(SlideAlongZ);
VM_STAGE(SlideAlongY);
VM_STAGE(SlideAlongX);

}  // namespace volmatch
