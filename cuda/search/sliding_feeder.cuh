// The sliding kernel's feeding warps, which do all the waiting for global memory.
#pragma once

#include <type_traits>

#include "cuda/search/sliding_plan.cuh"
#include "cuda/search/texture.cuh"

namespace volmatch::cuda::sliding {

/// Each feeding warp but the last stages a row's first 32 quads. The last one takes the rest of those rows.
constexpr int kRowsAtOnce = kFeeders - 1;

struct RowPlace {
  int row, quad;

  __device__ static RowPlace of(int thread) {
    constexpr int kRest = Row::kQuads - 32;
    const int warp = thread / 32, lane = thread % 32;
    return warp < kRowsAtOnce ? RowPlace{warp, lane} : RowPlace{lane / kRest, 32 + lane % kRest};
  }
};

/// A thread's quad in every kRowsAtOnce-th row of a window. It asks for InFlight rows before it waits.
template <int InFlight>
class RowStream {
 public:
  __device__ RowStream(const Plan& plan, cudaTextureObject_t texture, Int3 origin, RowPlace own)
      : texture_(texture),
        own_(own),
        origin_{texel_of_quad(origin.x >> 2), float(origin.y + own.row), float(origin.z)},
        depth_(float(plan.job.windows.patch.z)) {}

  /// For the window that starts so far from the origin.
  __device__ __forceinline__ void start(int down, int slice) {
    y_ = origin_.y + float(down);
    z_ = origin_.z + float(slice);
    fetch();
  }

  __device__ __forceinline__ void finish(Row* window, int rows) {
    store(window += own_.row, rows -= own_.row);
#pragma unroll 1
    while ((rows -= InFlight * kRowsAtOnce) > 0) {
      y_ += InFlight * kRowsAtOnce;
      fetch();
      store(window += InFlight * kRowsAtOnce, rows);
    }
  }

 private:
  __device__ __forceinline__ void fetch() {
#pragma unroll
    for (int turn = 0; turn < InFlight; ++turn) {
      const float y = y_ + float(turn * kRowsAtOnce);
      entering_[turn] = tex3D<uint2>(texture_, origin_.x, y, z_);
      leaving_[turn] = tex3D<uint2>(texture_, origin_.x, y, z_ - depth_);
    }
  }

  __device__ __forceinline__ void store(Row* first, int rows) const {
    constexpr unsigned kLowHalves = 0x5410, kHighHalves = 0x7632;
#pragma unroll
    for (int turn = 0; turn < InFlight; ++turn) {
#pragma unroll
      for (int column = 0; column < 4; ++column) {
        const auto pair = [&](uint2 texel) { return column < 2 ? texel.x : texel.y; };
        const unsigned word =
            __byte_perm(pair(entering_[turn]), pair(leaving_[turn]), column % 2 == 0 ? kLowHalves : kHighHalves);
        if (turn * kRowsAtOnce < rows) first[turn * kRowsAtOnce].words[column][own_.quad] = word;
      }
    }
  }

  cudaTextureObject_t texture_;
  RowPlace own_;
  float3 origin_;
  float depth_, y_ = 0, z_ = 0;
  uint2 entering_[InFlight], leaving_[InFlight];
};

template <int KeyWords>
class Feeder {
 public:
  /// Fills its part of `shared`.
  __device__ Feeder(const Plan& plan, const Tile& tile, Shared& shared)
      : plan_(plan), tile_(tile), shared_(shared), thread_(threadIdx.x - 32 * kSummers) {
#pragma unroll 1
    for (int column = thread_; column < kColumns; column += 32 * kFeeders) shared.nodes[column] = nodes_in(column);
    auto* end = reinterpret_cast<unsigned*>(reinterpret_cast<Plane*>(shared.planes(plan, 2)) + plan.planes);
    for (auto* word = reinterpret_cast<unsigned*>(shared.planes(plan, 0)) + thread_; word < end; word += 32 * kFeeders)
      *word = Plane::kNone;
  }

  __device__ __forceinline__ void run() const {
    // One go takes a template that is nine high, and a group that follows two runs down y.
    constexpr int kFixedRows = kRows + 8, kMovingRows = kFixedRows + 2 * kRun - 1;
    const KernelJob& job = plan_.job;
    const RowPlace own = RowPlace::of(thread_);
    const Int3 quad = plan_.voxel_of(tile_.first_quad + own.quad), run = plan_.candidate_of(tile_.first_run);
    RowStream<divide_up(kFixedRows, kRowsAtOnce)> fixed(plan_, job.textures.fixed, tile_.fixed_origin + quad, own);
    RowStream<divide_up(kMovingRows, kRowsAtOnce)> moving(plan_, job.textures.moving,
                                                          tile_.moving_origin + quad + Int3{0, 0, run.z}, own);
    const int moving_rows = plan_.rows_of_group(tile_.first_run);
    const int own_slices = own.row < kRowsAtOnce ? tile_.slices : 0;
    const int planes = divide_up(tile_.summers, plan_.summers_per_plane);
    SearchKey* keys = job.keys + offset_of({0, 0, tile_.first_node_z}, job.nodes.size);
    int keyed_slice = tile_.first_keyed_slice;
    // The summers are one slice behind.
#pragma unroll 1
    for (int slice = 0; slice <= tile_.slices + plan_.lag(); ++slice) {
      wait_for_all();
      if (slice < own_slices) {
        fixed.start(0, slice);
        moving.start(run.y, slice);
      }
      if (slice - 1 - plan_.lag() == keyed_slice) {
        hand_on(reinterpret_cast<Plane*>(shared_.planes(plan_, keyed_slice)), planes, keys);
        keys += job.nodes.size.x * job.nodes.size.y;
        keyed_slice += job.nodes.step;
      }
      if (!plan_.is_staggered) wait_for_all();
      if (slice < own_slices) {
        Row* rows = reinterpret_cast<Row*>(shared_.rows(plan_, slice));
        fixed.finish(rows, plan_.fixed_rows());
        // A group may go on into further values of dz.
#pragma unroll 1
        for (int row = 0, end = plan_.rows_per_dz() - run.y, dz = 1;; row = end, end += plan_.rows_per_dz(), ++dz) {
          moving.finish(rows + plan_.fixed_rows() + row, lesser(end, moving_rows) - row);
          if (end >= moving_rows) break;
          moving.start(0, slice + dz);
        }
      }
    }
  }

 private:
  using Plane = KeyPlane<KeyWords>;

  __device__ ColumnNodes nodes_in(int column) const {
    const Nodes& nodes = plan_.job.nodes;
    const Int3 top = plan_.voxel_of(tile_.first_quad + column / 4) + Int3{column % 4, 0, 0};
    const Int3 node = divide_up(top, Int3::all(nodes.step));
    ColumnNodes found{node.y * nodes.size.x + node.x, 0};
    if (column >= 4 * plan_.tile_quads || node.x * nodes.step != top.x || node.x >= nodes.size.x) return found;
#pragma unroll 1
    for (int y = node.y * nodes.step; y < lesser(top.y + kRows, nodes.span().y); y += nodes.step)
      found.rows |= 1U << (y - top.y);
    return found;
  }

  /// Lowers a slice of the job's keys by the short keys.
  __device__ __forceinline__ void hand_on(Plane* planes, int plane_count, SearchKey* keys) const {
#pragma unroll 1
    for (int column = thread_; column < kColumns; column += 32 * kFeeders) {
      const ColumnNodes nodes = shared_.nodes[column];
#pragma unroll 1
      for (int plane = 0; plane < plane_count; ++plane) {
        unsigned* slots = planes[plane].at(0, column / 4, column % 4);
        SearchKey* key = keys + nodes.first;
        if (nodes.rows == (1U << kRows) - 1) {
          hand_on_rows<kRows>(slots, plane, key);
          continue;
        }
#pragma unroll 1
        for (unsigned rows = nodes.rows; rows != 0; rows &= rows - 1, key += plan_.job.nodes.size.x)
          hand_on_rows<1>(slots + Plane::kPitch * (__ffs(int(rows)) - 1), plane, key);
      }
    }
  }

  /// Also clears the slots. With three loops, all loads are under way together.
  template <int Rows>
  __device__ __forceinline__ void hand_on_rows(unsigned* slots, int plane, SearchKey* keys) const {
    using Key = std::conditional_t<KeyWords == 1, unsigned, SearchKey>;
    const int bits = plan_.place_bits;
    Key found[Rows] = {};
    unsigned ranks[Rows];
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
#pragma unroll
      for (int word = 0; word < KeyWords; ++word) {
        unsigned& slot = slots[row * Plane::kPitch + 32 * word];
        found[row] |= Key{slot} << 32 * word;
        slot = Plane::kNone;
      }
    }
#pragma unroll
    for (int row = 0; row < Rows; ++row)
      ranks[row] = shared_.rank_at_place[plane << bits | (unsigned(found[row]) & ((1U << bits) - 1))];
#pragma unroll
    for (int row = 0; row < Rows; ++row)
      atomicMin(keys + row * plan_.job.nodes.size.x, make_key(found[row] >> bits, ranks[row]));
  }

  const Plan& plan_;
  const Tile& tile_;
  Shared& shared_;
  int thread_;
};

}  // namespace volmatch::cuda::sliding
