// How the sliding kernel shares out its work, and what a block keeps in shared memory.
//
// The volume is cut into strips of kRows rows, which are laid end to end so that no width wastes lanes. A tile is 32
// quads of that band, one a lane, and a block marches through it along z. Each summing warp follows a run of
// candidates: one dx and kRun values of dy. Feeding warps meanwhile stage the next slice and hand on earlier keys.
#pragma once

#include "cuda/divisor.cuh"
#include "cuda/search/kernels.cuh"

namespace volmatch::cuda::sliding {

// Each of a multiprocessor's four schedulers gets two summers and a feeder, which leaves 168 registers a lane. On an
// H100, eleven rows are 2% slower and twelve 25%, as sums spill. Nine summers and three feeders are 8% slower.
constexpr int kRows = 10;
constexpr int kRun = 3;
constexpr int kSummers = 8;
constexpr int kFeeders = 4;
constexpr int kThreads = 32 * (kSummers + kFeeders);
constexpr int kColumns = 4 * 32;
/// A staged row starts up to three voxels into a quad, and has room for so many values of dx.
constexpr int kMostAcross = 14;

/// A staged row. A word holds a voxel of the slice that enters the template and, above it, that of the slice that
/// leaves. Each quad's four columns lie apart, so that a warp reads adjacent words whatever its dx.
struct Row {
  static constexpr int kQuads = divide_up(3 + kColumns + kMostAcross - 1, 4);
  unsigned words[4][kQuads];
  unsigned padding[4];  ///< Puts the last quads of neighbouring rows into different banks.
};

/// A slice's least short keys. A short key is a cost above its candidate's place among those that share the plane.
/// It has one word if the cost leaves room, and else two, of which the low one comes first.
template <int Words>
struct KeyPlane {
  static constexpr int kPitch = 32 * Words;
  static constexpr unsigned kNone = ~0U;
  /// Eight more keep a warp in different banks, whether it goes by quads or by columns.
  unsigned words[4][kRows * kPitch + 8];

  __device__ unsigned* at(int row, int quad, int column) { return &words[column][row * kPitch + quad]; }
};
constexpr unsigned kNoRank = ~0U;
/// Enough for all of a block's candidates. Twice the scale that they give a cost must fit a signed byte.
constexpr int kWidePlaceBits = 5;
/// Each shorter side of a template has its own straight code. Only templates with no such side get 64-bit keys.
constexpr int kLong = 16;
static_assert(kRows <= kLong);

struct Plan {
  KernelJob job;
  /// The search window is covered by boxes of this size, of which the last may overlap. So may a box's last runs.
  Int3 box{};
  int summers = 0;      ///< A block takes a group of so many of a box's runs, in their order.
  int moving_rows = 0;  ///< The most that a group needs.
  Divisor strip_quads{1};
  int tile_quads = 0;  ///< Those that a block finishes.
  int tile_slices = 0;
  int tiles_in_band = 0;
  int first_tile = 0;
  int parts = 1;  ///< Each tile is cut into so many along z.
  int place_bits = 0;
  int summers_per_plane = 0;
  int planes = 0;
  bool has_wide_keys = false;
  /// With two buffers of rows and three of planes, warps can be at different points of a step. Else there is one each.
  bool is_staggered = false;
  /// Bytes from one buffer of rows or of planes to the next.
  int rows_stride = 0, planes_stride = 0;
  int planes_offset = 0;  ///< In bytes from the first rows.

  VM_INLINE Int3 boxes() const { return divide_up(job.windows.search, box); }
  VM_INLINE Int3 runs() const { return divide_up(box, Int3{1, kRun, 1}); }
  VM_INLINE int run_count() const { return int(count(runs())); }
  VM_INLINE int groups_in_box() const { return divide_up(run_count(), summers); }
  VM_INLINE int groups() const { return groups_in_box() * int(count(boxes())); }
  /// A run's first candidate, counted from its box's.
  VM_INLINE Int3 candidate_of(int run) const {
    const Int3 at = unravel(run, runs());
    return {at.x, lesser(at.y * kRun, box.y - kRun), at.z};
  }

  VM_INLINE int fixed_rows() const { return kRows + job.windows.patch.y - 1; }
  /// A box's moving rows are numbered through all its values of dz, so that a group needs one range of them.
  VM_INLINE int rows_per_dz() const { return fixed_rows() + box.y - 1; }
  VM_INLINE int first_row_of(int run) const { return candidate_of(run).z * rows_per_dz() + candidate_of(run).y; }
  VM_INLINE int end_run(int first_run) const { return lesser(first_run + summers, run_count()); }
  VM_INLINE int rows_of_group(int first_run) const {
    return first_row_of(end_run(first_run) - 1) - first_row_of(first_run) + fixed_rows() + kRun - 1;
  }

  /// The steps after which a slice's planes are complete.
  __device__ int lag() const { return is_staggered ? 2 : 1; }

  /// The first voxel of a quad of the band.
  __device__ Int3 voxel_of(unsigned quad) const {
    const unsigned strip = strip_quads.divide(quad);
    return {int(quad - strip * strip_quads.value) * 4, int(strip) * kRows, 0};
  }
};

/// One block's share.
struct Tile {
  Int3 first_candidate;  ///< Of the box.
  int first_run, summers;
  int first_quad;
  Int3 fixed_origin, moving_origin;  ///< Of the band, in the first slice.
  int slices;
  int first_node_z;
  int first_keyed_slice;  ///< The one that completes the first nodes' templates.

  /// Blocks of one tile run side by side, so that they find its voxels and keys in the cache.
  __device__ Tile(const Plan& plan, std::int64_t block) {
    const KernelJob& job = plan.job;
    const auto index = unsigned(block / plan.groups());
    const auto group = unsigned(block) - index * plan.groups();
    const unsigned tile = plan.first_tile + index / plan.parts;
    const int part = index % plan.parts;
    const int tile_z = tile / plan.tiles_in_band * plan.tile_slices;
    const int depth = lesser(plan.tile_slices, job.nodes.span().z - tile_z);
    const int first_z = tile_z + depth * part / plan.parts, end_z = tile_z + depth * (part + 1) / plan.parts;
    first_candidate = lesser(unravel(group / plan.groups_in_box(), plan.boxes()) * plan.box,
                             greater(job.windows.search - plan.box, Int3{}));
    first_run = group % plan.groups_in_box() * plan.summers;
    summers = plan.end_run(first_run) - first_run;
    first_quad = tile % plan.tiles_in_band * plan.tile_quads;
    fixed_origin = job.nodes.first + Int3{0, 0, first_z} + job.windows.patch_first();
    moving_origin = fixed_origin + job.windows.search_first() + first_candidate;
    slices = end_z - first_z + job.windows.patch.z - 1;
    first_node_z = divide_up(first_z, job.nodes.step);
    first_keyed_slice = first_node_z * job.nodes.step - first_z + job.windows.patch.z - 1;
  }
};

/// The nodes in one of a tile's columns.
struct alignas(8) ColumnNodes {
  int first;      ///< In a slice of the job's keys.
  unsigned rows;  ///< A bit for each row that has one.
};

/// The buffers of rows follow it, each with the fixed rows and then the moving ones. Then come those of planes.
struct Shared {
  ColumnNodes nodes[kColumns];
  unsigned ranks[kSummers * kRun];
  unsigned rank_at_place[1 << kWidePlaceBits];  ///< With the plane above the place.

  __device__ char* rows(const Plan& plan, int slice) {
    return reinterpret_cast<char*>(this + 1) + (slice & 1) * plan.rows_stride;
  }
  __device__ char* planes(const Plan& plan, unsigned slice) {
    return rows(plan, 0) + plan.planes_offset + slice % 3 * plan.planes_stride;
  }
};

/// Ends a step, or with single buffers half of one. Unlike __syncthreads, it may be reached from different code.
__device__ inline void wait_for_all() { __barrier_sync(0); }

/// A value that is the same in all lanes. Knowing that, nvcc can keep it in one register for the whole warp.
__device__ inline int uniform(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(~0U, value);
#else
  return __shfl_sync(~0U, value, 0);
#endif
}

}  // namespace volmatch::cuda::sliding
