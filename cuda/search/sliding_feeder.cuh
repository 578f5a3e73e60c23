// The sliding kernel's feeding warps, which do all the waiting for global memory.
#pragma once

#include "cuda/search/sliding_plan.cuh"
#include "cuda/search/texture.cuh"

namespace volmatch::cuda::sliding {

template <class Key>
class Feeder {
 public:
  __device__ Feeder(const Plan& plan, const Tile& tile, Shared& shared)
      : plan_(plan), tile_(tile), shared_(shared), thread_(threadIdx.x - 32 * plan.summer_count()) {}

  __device__ void run() const {
    const KernelJob& job = plan_.job;
    SearchKey* keys = job.keys + offset_of({0, 0, tile_.first_node_z}, job.nodes.size);
    int keyed_slice = tile_.first_keyed_slice;
    // While the summers are at one slice, the other buffer takes the next and still holds the keys of the last.
    for (int slice = 0; slice < tile_.slices + plan_.buffers; ++slice) {
      const Buffer<Key> buffer(plan_, shared_, slice);
      if (slice < tile_.slices && thread_ < kRowsAtOnce * Row::kQuads) {
        stage(job.textures.fixed, tile_.fixed_origin, slice, buffer.fixed, plan_.fixed_rows());
        stage(job.textures.moving, tile_.moving_origin, slice, buffer.moving, plan_.moving_rows());
      }
      if (slice - plan_.buffers == keyed_slice) {
        hand_on(buffer.planes, keys);
        keys += job.nodes.size.x * job.nodes.size.y;
        keyed_slice += job.nodes.step;
      }
      if (slice + 1 < tile_.slices + plan_.buffers) swap_buffers();
      if (plan_.buffers == 1 && slice < tile_.slices) swap_buffers();
    }
  }

 private:
  static constexpr int kRowsAtOnce = 32 * kFeeders / Row::kQuads;

  /// A second wait for texels would hold up the summers, and so would many fetches that are not needed.
  __device__ void stage(cudaTextureObject_t texture, Int3 origin, int slice, Row* rows, int row_count) const {
    constexpr int kUsual = 9, kMost = 12;
    if (row_count <= kUsual * kRowsAtOnce) return stage<kUsual>(texture, origin, slice, rows, row_count);
    stage<kMost>(texture, origin, slice, rows, row_count);
  }

  /// A thread asks for InFlight rows before it waits.
  template <int InFlight>
  __device__ void stage(cudaTextureObject_t texture, Int3 origin, int slice, Row* rows, int row_count) const {
    const int quad = thread_ % Row::kQuads, depth = plan_.job.windows.patch.z;
    const Int3 first = origin + plan_.voxel_of(tile_.first_quad + quad) + Int3{0, 0, slice};
    const unsigned leaves = slice >= depth ? ~0U : 0;
#pragma unroll 1
    for (int top = thread_ / Row::kQuads; top < row_count; top += InFlight * kRowsAtOnce) {
      uint2 entering[InFlight], leaving[InFlight];
#pragma unroll
      for (int turn = 0; turn < InFlight; ++turn) {
        const int y = first.y + top + turn * kRowsAtOnce;
        entering[turn] = fetch_quad(texture, first.x >> 2, y, first.z);
        leaving[turn] = fetch_quad(texture, first.x >> 2, y, first.z - depth);
      }
#pragma unroll
      for (int turn = 0; turn < InFlight; ++turn) {
        if (top + turn * kRowsAtOnce >= row_count) continue;
        auto& words = rows[top + turn * kRowsAtOnce].words;
        constexpr unsigned kLowHalves = 0x5410, kHighHalves = 0x7632;
        words[0][quad] = __byte_perm(entering[turn].x, leaving[turn].x & leaves, kLowHalves);
        words[1][quad] = __byte_perm(entering[turn].x, leaving[turn].x & leaves, kHighHalves);
        words[2][quad] = __byte_perm(entering[turn].y, leaving[turn].y & leaves, kLowHalves);
        words[3][quad] = __byte_perm(entering[turn].y, leaving[turn].y & leaves, kHighHalves);
      }
    }
  }

  /// Lowers a slice of the job's keys by the short keys, and clears those.
  __device__ void hand_on(KeyPlane<Key>* planes, SearchKey* keys) const {
    const int lane = thread_ % 32;
#pragma unroll 1
    for (int plane = 0; plane < plan_.planes; ++plane) {
      const unsigned* rank_at_place = shared_.rank_at_place + plane * plan_.summers_per_plane * kRun;
#pragma unroll 1
      for (int row = thread_ / 32; row < kRows; row += kFeeders) {
        // Three loops, so that four loads are under way at a time.
        int offsets[4];
        Key found[4];
        unsigned ranks[4];
#pragma unroll
        for (int part = 0; part < 4; ++part) {
          Key& slot = planes[plane].keys[row][lane % 4][8 * part + lane / 4];
          offsets[part] = shared_.node_offsets[row][32 * part + lane];
          found[part] = slot;
          slot = KeyPlane<Key>::kNone;
        }
#pragma unroll
        for (int part = 0; part < 4; ++part) {
          if (found[part] == KeyPlane<Key>::kNone) offsets[part] = -1;
          ranks[part] = rank_at_place[offsets[part] < 0 ? 0 : found[part] & ((1U << plan_.place_bits) - 1)];
        }
#pragma unroll
        for (int part = 0; part < 4; ++part) {
          if (offsets[part] >= 0)
            atomicMin(keys + offsets[part], make_key(found[part] >> plan_.place_bits, ranks[part]));
        }
      }
    }
  }

  const Plan& plan_;
  const Tile& tile_;
  Shared& shared_;
  int thread_;
};

}  // namespace volmatch::cuda::sliding
