// The sliding kernel's summing warps. For each of its columns, rows and candidates a lane keeps the template's sum over
// y and z in a register. A step adds the slice that enters and takes off the one that leaves, through running sums down
// y. Shuffles then sum across x.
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

/// Takes a fixed and a moving word, and raises `gained - lost` by the weighted absolute difference of their entering
/// voxels, less that of their leaving ones. Dot products unpack the voxels, since they have a unit of their own.
class Differences {
 public:
  __device__ Differences(int entering, int leaving) : entering_(entering), leaving_(leaving) {}

  __device__ __forceinline__ void add(int column, unsigned fixed, unsigned moving, unsigned& gained,
                                      unsigned& lost) const {
    if (kHasPackedMaximum && column % 2 == 0) {
      // |f - m| = 2 max(f, m) - m - f. That loads the dot products' unit, and the other way the adder. Either alone is
      // 6% slower.
      gained =
          add_dot(__vmaxu2(fixed, moving), 2 * entering_, -2 * leaving_, add_dot(moving, -entering_, leaving_, gained));
      lost = add_dot(fixed, entering_, -leaving_, lost);
    } else {
      gained = __usad(add_dot(fixed, entering_, 0, 0), add_dot(moving, entering_, 0, 0), gained);
      lost = __usad(add_dot(fixed, 0, leaving_, 0), add_dot(moving, 0, leaving_, 0), lost);
    }
  }

 private:
#if __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
  static constexpr bool kHasPackedMaximum = true;
#else
  static constexpr bool kHasPackedMaximum = false;
#endif

  /// The weights are signed bytes. The intrinsic is volatile, and so would not be shared among the candidates.
  __device__ static unsigned add_dot(unsigned word, int low, int high, unsigned sum) {
    asm("dp2a.lo.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(word), "r"((low & 255) | high << 8));
    return sum;
  }

  int entering_, leaving_;
};

/// Side is the template's width and height, or 0 for any.
///
/// With 32-bit keys, the sum across x is the key itself: voxels are shifted as they are unpacked, and one column in
/// each template's width starts at the candidate's place.
template <class Cost, int KeyWords, int Side>
class Summer {
 public:
  /// Orders the candidates that share a plane. `shared.ranks` must be filled.
  __device__ Summer(const Plan& plan, const Tile& tile, Shared& shared, int warp)
      : plan_(plan),
        shared_(shared),
        warp_(warp),
        summers_(uniform(tile.summers)),
        slices_(uniform(tile.slices)),
        keyed_slice_(uniform(tile.first_keyed_slice)) {
    const int lane = threadIdx.x % 32, plane = warp / plan.summers_per_plane;
    const int first = plane * plan.summers_per_plane * kRun;
    const int end = lesser(first + plan.summers_per_plane * kRun, tile.summers * kRun);
    const unsigned rank = lane < kRun ? shared.ranks[warp * kRun + lane] : kNoRank;
    unsigned place = 0;
#pragma unroll 1
    for (int other = first; other < end; ++other)
      place += shared.ranks[other] < rank || (shared.ranks[other] == rank && other < warp * kRun + lane);
    if (rank != kNoRank) shared.rank_at_place[plane << plan.place_bits | place] = rank;
#pragma unroll
    for (int dy = 0; dy < kRun; ++dy) places_[dy] = __shfl_sync(~0U, rank == kNoRank ? kNoPlace : place, dy);

    const int run = tile.first_run + warp;
    const int own_row = plan.fixed_rows() + plan.first_row_of(run) - plan.first_row_of(tile.first_run);
#pragma unroll
    for (int column = 0; column < 4; ++column) {
      fixed_[column] = offset_in_rows((tile.fixed_origin.x & 3) + column, 0);
      moving_[column] = offset_in_rows((tile.moving_origin.x & 3) + plan.candidate_of(run).x + column, own_row);
      const bool holds_place = !kIsWide && (4 * lane + column) % plan.job.windows.patch.x == 0;
#pragma unroll
      for (int index = 0; index < kRows * kRun; ++index)
        sums_[column][index / kRun][index % kRun] = holds_place ? places_[index % kRun] : 0;
    }
    plane_ = uniform(plane);
  }

  __device__ __forceinline__ void run() {
    // Every second warp of a scheduler is half a step behind. It shuffles and lowers keys while the other takes
    // differences, which needs other units.
    const bool is_late = !kIsWide && plan_.is_staggered && warp_ / 4 % 2 == 1;
    const int end = slices_ + plan_.lag();
    const unsigned own_slices = warp_ < summers_ ? slices_ : 0;
#pragma unroll 1
    for (int slice = -1; slice < end; ++slice) {
      const bool sums = unsigned(slice) < own_slices;
      if (!is_late || slice < 0) wait_for_all();
      if (sums) advance(slice);
      if (!plan_.is_staggered || (is_late && slice + 1 < end)) wait_for_all();
      if (sums) lower_keys(slice);
    }
  }

 private:
  using Plane = KeyPlane<KeyWords>;
  static constexpr bool kIsWide = KeyWords > 1;
  using Key = std::conditional_t<kIsWide, SearchKey, unsigned>;
  static constexpr int kPitch = sizeof(Row) / sizeof(unsigned);
  static constexpr int kLeastSide = Side > 0 ? Side : kIsWide ? kLong : 1;
  /// For a candidate below a search window that is lower than a run. The plan leaves this bit free.
  static constexpr unsigned kNoPlace = 1U << 31;

  /// Moves the template on to this slice.
  __device__ __forceinline__ void advance(int slice) {
    const Int3 patch = plan_.job.windows.patch;
    const char* rows = shared_.rows(plan_, slice) + threadIdx.x % 32 * sizeof(unsigned);
    // Nothing leaves before the template is full.
    const int scale = kIsWide ? 1 : 1 << plan_.place_bits;
    const Differences differences(scale, slice < patch.z ? 0 : scale);
    with_constant<kLeastSide, (Side > 0 ? Side : kLong)>(patch.y, [&](auto height) {
#pragma unroll
      for (int column = 0; column < 4; ++column) {
        advance_column<height.value>(column, reinterpret_cast<const unsigned*>(rows + fixed_[column]),
                                     reinterpret_cast<const unsigned*>(rows + moving_[column]), differences,
                                     sums_[column]);
      }
    });
  }

  /// Lowers the slice's plane, if the template that ends in it has nodes.
  __device__ __forceinline__ void lower_keys(int slice) {
    if (slice != keyed_slice_) return;
    keyed_slice_ += plan_.job.nodes.step;
    const int width = plan_.job.windows.patch.x;
    Plane* plane =
        reinterpret_cast<Plane*>(shared_.planes(plan_, slice) + threadIdx.x % 32 * sizeof(unsigned)) + plane_;
    with_constant<kLeastSide, (Side > 0 ? Side : kLong + 3)>(width < kLong ? width : kLong + width % 4,
                                                             [&](auto columns) { lower_plane<columns.value>(*plane); });
  }

  __device__ int offset_in_rows(int x, int row) const {
    return uniform((row * kPitch + (x & 3) * Row::kQuads + (x >> 2)) * int(sizeof(unsigned)));
  }

  /// Moves one column on by a slice. A row gains the running sum at its template's end, less that before its start.
  template <int Height>
  __device__ __forceinline__ void advance_column(int column, const unsigned* fixed, const unsigned* moving,
                                                 Differences differences, unsigned (&sums)[kRows][kRun]) const {
    unsigned gained[kRun] = {}, lost[kRun] = {};
    const auto add_row = [&](int row) {
#pragma unroll
      for (int dy = 0; dy < kRun; ++dy)
        differences.add(column, fixed[row * kPitch], moving[(row + dy) * kPitch], gained[dy], lost[dy]);
    };
#pragma unroll
    for (int row = 0; row < kRows + Height - 1; ++row) {
      if (Height == kLong && row == kLong - 1) {
        // Rows that are added together share their loads.
        constexpr int kTogether = 8;
        int more = plan_.job.windows.patch.y - kLong;
#pragma unroll 1
        for (; more >= kTogether; more -= kTogether, fixed += kTogether * kPitch, moving += kTogether * kPitch) {
#pragma unroll
          for (int down = 0; down < kTogether; ++down) add_row(row + down);
        }
#pragma unroll 1
        for (; more > 0; --more, fixed += kPitch, moving += kPitch) add_row(row);
      }
      add_row(row);
#pragma unroll
      for (int dy = 0; dy < kRun; ++dy) {
        if (row + 1 < kRows) sums[row + 1][dy] += lost[dy] - gained[dy];
        if (row + 1 >= Height) sums[row + 1 - Height][dy] += gained[dy] - lost[dy];
      }
    }
  }

  template <class Value>
  __device__ static Value from_right(Value value, int lanes) {
    return lanes == 0 ? value : __shfl_down_sync(~0U, value, lanes);
  }

  /// The sum of `quad` over so many lanes from this one on, and `rest` of the lane after them.
  template <bool IsLong>
  __device__ __forceinline__ static Cost sum_across(unsigned quad, int lanes, unsigned rest, bool has_rest) {
    if constexpr (IsLong) {
      // The difference of two running sums, which may wrap around.
      Cost running = quad;
#pragma unroll
      for (int distance = 1; distance < 32; distance *= 2) {
        const Cost left = __shfl_up_sync(~0U, running, distance);
        running += left * unsigned(threadIdx.x % 32 >= distance);
      }
      running -= quad;
      return __shfl_down_sync(~0U, running + rest, lanes) - running;
    } else {
      Cost sum = has_rest ? from_right(rest, lanes) : 0;
#pragma unroll
      for (int lane = 0; lane < lanes; ++lane) sum += from_right(quad, lane);
      return sum;
    }
  }

  __device__ Key key_of(Cost cost, int dy) const {
    if constexpr (kIsWide) {
      return Key{cost} * (1U << kWidePlaceBits) + (Key{places_[dy] & kNoPlace} << 32 | places_[dy]);
    } else {
      return cost;
    }
  }

  /// The least keys of a row's four columns. From kLong on, Width stands for all widths with its remainder by four.
  template <int Width>
  __device__ __forceinline__ void find_least(int row, Key (&least)[4]) const {
    constexpr int kRest = Width % 4;
    const int quads = Width < kLong ? Width / 4 : plan_.job.windows.patch.x / 4;
    __builtin_assume(Width < kLong || quads > 0);
    Key keys[4][kRun];
#pragma unroll
    for (int dy = 0; dy < kRun; ++dy) {
      unsigned quad = 0, rest = 0;
#pragma unroll
      for (int column = 0; column < 4; ++column) {
        if (column == kRest) rest = quad;
        quad += sums_[column][row][dy];
      }
      Cost cost = sum_across<(Width >= kLong)>(quad, quads, rest, kRest > 0);
      keys[0][dy] = key_of(cost, dy);
#pragma unroll
      for (int left = 0; left < 3; ++left) {
        cost += Cost(from_right(sums_[(kRest + left) % 4][row][dy], quads + (kRest + left) / 4)) - sums_[left][row][dy];
        keys[left + 1][dy] = key_of(cost, dy);
      }
    }
#pragma unroll
    for (int column = 0; column < 4; ++column) least[column] = least_of(keys[column]);
  }

  __device__ static Key least_of(const Key (&keys)[kRun]) {
    static_assert(kRun == 3);
#if __CUDA_ARCH__ >= 900
    if (!kIsWide) return __vimin3_u32(keys[0], keys[1], keys[2]);
#endif
    return lesser(lesser(keys[0], keys[1]), keys[2]);
  }

  /// Shared memory has no fast minimum of 64 bits. So the high words go first, and then the low words of their winners.
  template <int Width>
  __device__ __forceinline__ void lower_plane(Plane& plane) const {
    constexpr int kTogether = kIsWide ? 2 : 1;
#pragma unroll
    for (int top = 0; top < kRows; top += kTogether) {
      Key least[kTogether][4];
      const auto for_keys = [&](auto body) {
#pragma unroll
        for (int index = 0; index < 4 * lesser(kTogether, kRows - top); ++index)
          body(plane.at(top + index / 4, 0, index % 4), least[index / 4][index % 4]);
      };
#pragma unroll
      for (int row = top; row < lesser(top + kTogether, kRows); ++row) find_least<Width>(row, least[row - top]);
      if constexpr (kIsWide) {
        for_keys([](unsigned* words, Key key) { atomicMin(words + 32, unsigned(key >> 32)); });
        __barrier_sync_count(1, 32 * summers_);
        for_keys([](unsigned* words, Key& key) { key = words[32] == key >> 32 ? key : Plane::kNone; });
      }
      for_keys([](unsigned* words, Key key) { atomicMin(words, unsigned(key)); });
    }
  }

  const Plan& plan_;
  Shared& shared_;
  int warp_, summers_, slices_, keyed_slice_;
  unsigned places_[kRun];
  /// Bytes from a buffer's start to the first lane's first words.
  int fixed_[4], moving_[4];
  int plane_;
  unsigned sums_[4][kRows][kRun];
};

}  // namespace volmatch::cuda::sliding
