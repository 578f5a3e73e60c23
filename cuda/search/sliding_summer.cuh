// The sliding kernel's summing warps. For each of its columns, rows and candidates a lane keeps the template's sum
// over y and z in a register. A step adds the slice that enters and takes off the one that leaves, through running
// sums down y. Shuffles then sum across x.
#pragma once

#include <type_traits>

#include "cuda/search/sliding_plan.cuh"

namespace volmatch::cuda::sliding {

/// Calls `body` with `value`, from First to Last, as a constant: registers cannot be indexed by a variable.
template <int First, int Last, class Body>
__device__ __forceinline__ void with_constant(int value, Body body) {
  if constexpr (First == Last) {
    body(std::integral_constant<int, First>{});
  } else if (constexpr int kMiddle = (First + Last) / 2; value <= kMiddle) {
    with_constant<First, kMiddle>(value, body);
  } else {
    with_constant<kMiddle + 1, Last>(value, body);
  }
}

/// A warp's first candidate, counted from the block's.
__device__ inline Int3 own_candidate(const Plan& plan, int warp) {
  return {warp % plan.summers.x, warp / plan.summers.x * kRun, 0};
}

/// Side is the template's width and height, or 0 for any.
template <class Key, int Side>
class Summer {
 public:
  /// Orders the candidates that share a plane. `shared.ranks` must be filled.
  __device__ Summer(const Plan& plan, const Tile& tile, Shared& shared, int warp)
      : plan_(plan), tile_(tile), shared_(shared) {
    const int lane = threadIdx.x % 32, plane = warp / plan.summers_per_plane;
    const int first = plane * plan.summers_per_plane * kRun;
    const int end = lesser(first + plan.summers_per_plane * kRun, plan.summer_count() * kRun);
    const unsigned rank = lane < kRun ? shared.ranks[warp * kRun + lane] : kNoRank;
    unsigned place = 0;
    for (int other = first; other < end; ++other) place += shared.ranks[other] < rank;
    if (rank != kNoRank) shared.rank_at_place[first + place] = rank;
#pragma unroll
    for (int dy = 0; dy < kRun; ++dy) {
      places_[dy] = __shfl_sync(~0U, rank == kNoRank ? kNoRank : place, dy);
      scales_[dy] = places_[dy] == kNoRank ? 0 : 1U << plan.place_bits;
    }

    const Buffer<Key> buffer(plan, shared, 0);
    const Int3 own = own_candidate(plan, warp);
#pragma unroll
    for (int column = 0; column < 4; ++column) {
      fixed_[column] = kept_offset(buffer.fixed->column((tile.fixed_origin.x & 3) + column) + lane);
      moving_[column] = kept_offset(buffer.moving[own.y].column((tile.moving_origin.x & 3) + own.x + column) + lane);
    }
    keys_ = kept_offset(&buffer.planes[plane].keys[0][0][lane]);
  }

  __device__ void run() {
    constexpr int kLeast = Side > 0 ? Side : sizeof(Key) > 4 ? kLong : 1;
    const int width = plan_.job.windows.patch.x, height = plan_.job.windows.patch.y;
    int keyed_slice = tile_.first_keyed_slice;
    swap_buffers();
    for (int slice = 0; slice < tile_.slices; ++slice) {
      char* base = reinterpret_cast<char*>(&shared_) + plan_.buffer_offset(slice);
      if (places_[0] != kNoRank) {
        with_constant<kLeast, (Side > 0 ? Side : kLong)>(height, [&](auto rows) {
#pragma unroll
          for (int column = 0; column < 4; ++column) {
            advance<rows.value>(reinterpret_cast<const unsigned*>(base + fixed_[column]),
                                reinterpret_cast<const unsigned*>(base + moving_[column]), sums_[column]);
          }
        });
        if (slice == keyed_slice) {
          with_constant<kLeast, (Side > 0 ? Side : kLong + 3)>(
              width < kLong ? width : kLong + width % 4, [&](auto columns) {
                lower_keys<columns.value % 4>(columns.value < kLong ? columns.value / 4 : width / 4,
                                              *reinterpret_cast<KeyPlane<Key>*>(base + keys_));
              });
          keyed_slice += plan_.job.nodes.step;
        }
      }
      swap_buffers();
      if (plan_.buffers == 1 && slice + 1 < tile_.slices) swap_buffers();
    }
  }

 private:
  static constexpr int kPitch = sizeof(Row) / sizeof(unsigned);

  /// The empty statement keeps nvcc from working the offset out again at every slice.
  __device__ int kept_offset(const void* word) const {
    int offset = int(static_cast<const char*>(word) - reinterpret_cast<const char*>(&shared_));
    asm volatile("" : "+r"(offset));
    return offset;
  }

  /// A word's two voxels. Dot products run beside the differences, where masks and shifts would wait for them. The
  /// intrinsic is volatile, and so would not be shared among the candidates.
  __device__ static uint2 unpack(unsigned word) {
    uint2 halves;
    asm("dp2a.lo.u32.u32 %0, %1, 0x001, 0;" : "=r"(halves.x) : "r"(word));
    asm("dp2a.lo.u32.u32 %0, %1, 0x100, 0;" : "=r"(halves.y) : "r"(word));
    return halves;
  }

  /// Moves one column on by a slice. A row gains the running sum at its template's end, less that before its start.
  template <int Height>
  __device__ __forceinline__ void advance(const unsigned* fixed, const unsigned* moving,
                                          unsigned (&sums)[kRows][kRun]) const {
    unsigned entering[kRun] = {}, leaving[kRun] = {};
    const auto add_row = [&](int row) {
      const uint2 f = unpack(fixed[row * kPitch]);
#pragma unroll
      for (int dy = 0; dy < kRun; ++dy) {
        const uint2 m = unpack(moving[(row + dy) * kPitch]);
        entering[dy] = __usad(f.x, m.x, entering[dy]);
        leaving[dy] = __usad(f.y, m.y, leaving[dy]);
      }
    };
#pragma unroll
    for (int row = 0; row < kRows + Height - 1; ++row) {
      if (Height == kLong && row == kLong - 1) {
#pragma unroll(Side == 0 && sizeof(Key) > 4 ? 4 : 1)
        for (int more = kLong; more < plan_.job.windows.patch.y; ++more, fixed += kPitch, moving += kPitch)
          add_row(row);
      }
      add_row(row);
#pragma unroll
      for (int dy = 0; dy < kRun; ++dy) {
        if (row + 1 < kRows) sums[row + 1][dy] += leaving[dy] - entering[dy];
        if (row + 1 >= Height) sums[row + 1 - Height][dy] += entering[dy] - leaving[dy];
      }
    }
  }

  /// For a template that is `quads` quads and Rest columns wide.
  template <int Rest>
  __device__ __forceinline__ void lower_keys(int quads, KeyPlane<Key>& plane) const {
    const auto from_right = [](unsigned value, int lanes) {
      return lanes == 0 ? value : __shfl_down_sync(~0U, value, lanes);
    };
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      Key best[4] = {plane.kNone, plane.kNone, plane.kNone, plane.kNone};
      unsigned quad[kRun] = {};
      Key costs[kRun] = {};
#pragma unroll
      for (int dy = 0; dy < kRun; ++dy) {
#pragma unroll
        for (int column = 0; column < 4; ++column) {
          if (column == Rest && Rest > 0) costs[dy] = from_right(quad[dy], quads);
          quad[dy] += sums_[column][row][dy];
        }
      }
#pragma unroll
      for (int dy = 0; dy < kRun; ++dy) costs[dy] += quads > 0 ? quad[dy] : 0;
      // The candidates side by side, since a wide template's loop waits for each shuffle.
      for (int lanes = 1; lanes < quads; ++lanes) {
#pragma unroll
        for (int dy = 0; dy < kRun; ++dy) costs[dy] += __shfl_down_sync(~0U, quad[dy], lanes);
      }
#pragma unroll
      for (int dy = 0; dy < kRun; ++dy) {
        // The sign spreads kNoRank over a wide key.
        const auto key_of = [&](Key cost) { return cost * scales_[dy] + Key(int(places_[dy])); };
        Key cost = costs[dy];
        best[0] = lesser(best[0], key_of(cost));
#pragma unroll
        for (int left = 0; left < 3; ++left) {
          cost += Key(from_right(sums_[(Rest + left) % 4][row][dy], quads + (Rest + left) / 4)) - sums_[left][row][dy];
          best[left + 1] = lesser(best[left + 1], key_of(cost));
        }
      }
#pragma unroll
      for (int column = 0; column < 4; ++column) atomicMin(plane.keys[row][column], best[column]);
    }
  }

  const Plan& plan_;
  const Tile& tile_;
  Shared& shared_;
  /// A candidate outside the search window has scale 0 and place kNoRank, and so never wins.
  unsigned scales_[kRun], places_[kRun];
  /// Bytes from `shared_` to the lane's first words in the first buffer.
  int fixed_[4], moving_[4], keys_;
  unsigned sums_[4][kRows][kRun] = {};
};

}  // namespace volmatch::cuda::sliding
