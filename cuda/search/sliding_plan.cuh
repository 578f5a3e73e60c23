// How the sliding kernel shares out its work, and what a block keeps in shared memory.
//
// The volume is cut into strips of kRows rows, which are laid end to end so that no width wastes lanes. A tile is 32
// quads of that band, one a lane, and a block marches through it along z. Each summing warp follows one dx and kRun
// values of dy. Feeding warps meanwhile stage the next slice and hand on the last one's keys.
#pragma once

#include "cuda/divisor.cuh"
#include "cuda/search/kernels.cuh"

namespace volmatch::cuda::sliding {

// 96 sums a lane leave room for twelve warps a multiprocessor. Ten rows are 12% slower, and four or six rows with
// more warps 20% or more.
constexpr int kRows = 8;
constexpr int kRun = 3;
constexpr int kMostSummers = 9;
constexpr int kFeeders = 3;
constexpr int kColumns = 4 * 32;

/// A staged row. A word holds a voxel of the slice that enters the template and, above it, that of the slice that
/// leaves. Each quad's four columns lie apart, so that a warp reads adjacent words whatever its dx.
struct Row {
  static constexpr int kQuads = divide_up(3 + kColumns + kMostSummers - 1, 4);
  unsigned words[4][kQuads];

  __device__ const unsigned* column(int x) const { return &words[x & 3][x >> 2]; }
};

/// A slice's least short keys. A short key is a cost above its candidate's place among those that share the plane.
/// It has 32 bits if the cost leaves room, and else 64.
template <class Key>
struct KeyPlane {
  static constexpr Key kNone = ~Key{0};
  /// Eight more than the lanes keep a warp in different banks, whether it goes by quads or by columns.
  Key keys[kRows][4][40];
};
constexpr unsigned kNoRank = ~0U;
/// Each shorter side of a template has its own straight code. Only templates with no such side get 64-bit keys.
constexpr int kLong = 16;

struct Plan {
  KernelJob job;
  Int3 summers{};  ///< A block's candidates, with y counted in runs.
  Int3 groups{};   ///< The blocks that share one tile's candidates.
  Divisor strip_quads{1};
  int tile_quads = 0;  ///< Those that a block finishes.
  int tile_slices = 0;
  int tiles_in_band = 0;
  int place_bits = 0;
  int summers_per_plane = 0;
  int planes = 0;
  bool has_wide_keys = false;
  int buffers = 2;  ///< A tall template may leave room for only one, and then summers and feeders take turns.

  VM_INLINE int summer_count() const { return summers.x * summers.y; }
  VM_INLINE int fixed_rows() const { return kRows + job.windows.patch.y - 1; }
  VM_INLINE int moving_rows() const { return fixed_rows() + summers.y * kRun - 1; }
  VM_INLINE int buffer_bytes() const {
    return (fixed_rows() + moving_rows()) * sizeof(Row) +
           planes * (has_wide_keys ? sizeof(KeyPlane<SearchKey>) : sizeof(KeyPlane<unsigned>));
  }

  __device__ int buffer_offset(int slice) const { return (slice & (buffers - 1)) * buffer_bytes(); }

  /// The first voxel of a quad of the band.
  __device__ Int3 voxel_of(unsigned quad) const {
    const unsigned strip = strip_quads.divide(quad);
    return {int(quad - strip * strip_quads.value) * 4, int(strip) * kRows, 0};
  }
};

/// The buffers follow it, one for even slices and one for odd ones.
struct alignas(8) Shared {
  /// Where a voxel's node is in a slice of the job's keys, or -1 if it has none.
  int node_offsets[kRows][kColumns];
  unsigned ranks[kMostSummers * kRun];
  unsigned rank_at_place[kMostSummers * kRun];
};

template <class Key>
struct Buffer {
  Row* fixed;
  Row* moving;
  KeyPlane<Key>* planes;

  __device__ Buffer(const Plan& plan, Shared& shared, int slice)
      : fixed(reinterpret_cast<Row*>(reinterpret_cast<char*>(&shared + 1) + plan.buffer_offset(slice))),
        moving(fixed + plan.fixed_rows()),
        planes(reinterpret_cast<KeyPlane<Key>*>(moving + plan.moving_rows())) {}
};

/// One block's share.
struct Tile {
  Int3 first_candidate;
  int first_quad;
  Int3 fixed_origin, moving_origin;  ///< Of the band, in the first slice.
  int slices;
  int first_node_z;
  int first_keyed_slice;  ///< The one that completes the first nodes' templates.

  /// Blocks of one tile run side by side, so that they find its voxels and keys in the cache.
  __device__ Tile(const Plan& plan, std::int64_t block) {
    const KernelJob& job = plan.job;
    const auto tile = unsigned(block / count(plan.groups));
    const Int3 group = unravel(unsigned(block - tile * count(plan.groups)), plan.groups);
    const int first_z = tile / plan.tiles_in_band * plan.tile_slices;
    first_candidate = group * plan.summers * Int3{1, kRun, 1};
    first_quad = tile % plan.tiles_in_band * plan.tile_quads;
    fixed_origin = job.nodes.first + Int3{0, 0, first_z} + job.windows.patch_first();
    moving_origin = fixed_origin + job.windows.search_first() + first_candidate;
    slices = lesser(plan.tile_slices, job.nodes.span().z - first_z) + job.windows.patch.z - 1;
    first_node_z = divide_up(first_z, job.nodes.step);
    first_keyed_slice = first_node_z * job.nodes.step - first_z + job.windows.patch.z - 1;
  }
};

/// Where summers and feeders swap buffers. Unlike __syncthreads, it may be reached from different code.
__device__ inline void swap_buffers() { __barrier_sync(0); }

}  // namespace volmatch::cuda::sliding
