// The dense search, at a cost that hardly depends on the template.
//
// A block marches along z through a tile of 64 columns and kRows rows. Each warp follows one dx and kRun values of
// dy, and each lane two columns. For all of these a lane keeps the template's sum over y and z in registers: a step
// adds the slice that enters and takes off the one that leaves, through running sums down y. Shuffles then sum
// across x, and the warps meet in 32-bit keys in shared memory.
#include <bit>

#include "cuda/search_kernels.cuh"
#include "cuda/texture.cuh"

namespace volmatch::cuda {
namespace {

// Three candidates a lane leave room for two blocks of nine warps a multiprocessor. Five or nine were slower.
constexpr int kRows = 8;
constexpr int kRun = 3;
constexpr int kMostWarps = 9;
constexpr int kResidentBlocks = 2;
constexpr int kColumns = 64;
constexpr int kTileVoxels = kRows * kColumns;
constexpr int kMostPatchColumns = 33;
constexpr unsigned kNoShortKey = ~0U;

/// A staged row. A pair is a voxel of the entering slice and the one of the leaving slice. Even and odd columns
/// lie apart, so that a warp reads adjacent pairs whatever its dx.
struct alignas(16) Row {
  static constexpr int kQuads = (3 + kColumns + kMostWarps - 1 + 3) / 4;
  uint2 pairs[2][2 * kQuads];

  __device__ const uint2* column(int x) const { return &pairs[x & 1][x >> 1]; }
};
constexpr int kPitch = sizeof(Row) / sizeof(uint2);

struct SlidingPlan {
  KernelJob job;
  Int3 warps{};   ///< A block's candidates, with y counted in runs.
  Int3 groups{};  ///< The blocks that share one tile's candidates.
  Int3 tile{};    ///< The voxels that a block finishes.
  Int3 tiles{};
  int rank_bits = 0;
  int warps_per_plane = 0;  ///< So many warps have few enough candidates to share a plane of short keys.

  VM_INLINE int warp_count() const { return warps.x * warps.y; }
  VM_INLINE int planes() const { return divide_up(warp_count(), warps_per_plane); }
  VM_INLINE int fixed_rows() const { return kRows + job.windows.patch.y - 1; }
  VM_INLINE int moving_rows() const { return fixed_rows() + warps.y * kRun - 1; }
  std::size_t shared_bytes() const {
    return (fixed_rows() + moving_rows()) * sizeof(Row) + 4 * ((planes() + 1) * kTileVoxels + 2 * warp_count() * kRun);
  }
};

/// Stages one volume's rows. A thread asks for its first texels early, so that other work hides the wait.
class RowStager {
 public:
  __device__ RowStager(cudaTextureObject_t texture, Int3 first, int depth, int rows)
      : texture_(texture), first_(first), depth_(depth), quads_(rows * Row::kQuads) {
#pragma unroll
    for (int turn = 0; turn < kEarly; ++turn) early_[turn] = fetch(threadIdx.x + turn * blockDim.x);
  }

  template <bool Leaves>
  __device__ void store(Row* rows) const {
    int index = threadIdx.x;
#pragma unroll
    for (int turn = 0; turn < kEarly; ++turn, index += blockDim.x) {
      if (index < quads_) store<Leaves>(rows, index, early_[turn]);
    }
#pragma unroll 1
    for (; index < quads_; index += blockDim.x) store<Leaves>(rows, index, fetch(index));
  }

 private:
  static constexpr int kEarly = 1;
  struct Quads {
    ushort4 entering, leaving;
  };

  __device__ Quads fetch(unsigned index) const {
    if (index >= quads_) return {};
    const int x = (first_.x >> 2) + index % Row::kQuads, y = first_.y + index / Row::kQuads;
    return {fetch_quad(texture_, x, y, first_.z), fetch_quad(texture_, x, y, first_.z - depth_)};
  }

  template <bool Leaves>
  __device__ static void store(Row* rows, unsigned index, Quads quads) {
    const ushort4 in = quads.entering, out = Leaves ? quads.leaving : ushort4{};
    auto& pairs = rows[index / Row::kQuads].pairs;
    reinterpret_cast<uint4*>(pairs[0])[index % Row::kQuads] = {in.x, out.x, in.z, out.z};
    reinterpret_cast<uint4*>(pairs[1])[index % Row::kQuads] = {in.y, out.y, in.w, out.w};
  }

  cudaTextureObject_t texture_;
  Int3 first_;
  int depth_, quads_;
  Quads early_[kEarly];
};

/// Moves one column's sums on by a slice. Row i's change is the running sum after row i+height-1 less that before row
/// i.
__device__ __forceinline__ void advance_column(const uint2* fixed, const uint2* moving, int height,
                                               unsigned (&sums)[kRows][kRun]) {
  unsigned entering[kRun] = {}, leaving[kRun] = {};
  const auto add_row = [&](int row) {
    const uint2 f = fixed[row * kPitch];
#pragma unroll
    for (int dy = 0; dy < kRun; ++dy) {
      const uint2 m = moving[(row + dy) * kPitch];
      entering[dy] = __usad(f.x, m.x, entering[dy]);
      leaving[dy] = __usad(f.y, m.y, leaving[dy]);
    }
  };
#pragma unroll
  for (int row = 1; row < kRows; ++row) {
    add_row(row - 1);
#pragma unroll
    for (int dy = 0; dy < kRun; ++dy) sums[row][dy] += leaving[dy] - entering[dy];
  }
  int next = kRows - 1;
  if (height < kRows) {  // Registers cannot be indexed by the height, so a short template starts again.
    next = 0;
#pragma unroll
    for (int dy = 0; dy < kRun; ++dy) entering[dy] = leaving[dy] = 0;
  }
#pragma unroll 2
  for (; next < height - 1; ++next) add_row(next);
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    add_row(height - 1 + row);
#pragma unroll
    for (int dy = 0; dy < kRun; ++dy) sums[row][dy] += entering[dy] - leaving[dy];
  }
}

/// The sums over `width` columns that start at this lane's two.
__device__ __forceinline__ uint2 sum_across(unsigned even, unsigned odd, int width) {
  const auto from_right = [](unsigned value, int lanes) { return __shfl_down_sync(~0U, value, lanes); };
  const int pairs = width / 2;
  if (pairs == 0) return {even, odd};
  const unsigned pair = even + odd;
  unsigned run = pair;
#pragma unroll
  for (int bit = 3; bit >= 0; --bit) {  // Doubles the run's length, and adds one, as the bits of `pairs` say.
    const int length = pairs >> (bit + 1);
    if (length == 0) continue;
    run += from_right(run, length);
    if (pairs >> bit & 1) run = pair + from_right(run, 1);
  }
  const unsigned longer = run + from_right(even, pairs);
  if (width % 2 == 0) return {run, longer - even};
  return {longer, longer - even + from_right(odd, pairs)};
}

/// Orders the candidates that share a plane of short keys. A place is a short key's low bits.
__device__ void order_candidates(const SlidingPlan& plan, Int3 first_candidate, unsigned* ranks,
                                 unsigned* rank_at_place, unsigned (&places)[kRun]) {
  const View<const std::uint32_t> all_ranks{plan.job.ranks, plan.job.windows.search};
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const Int3 candidate = first_candidate + Int3{0, lane, 0};
  const unsigned rank = lane < kRun && all_ranks.contains(candidate) ? all_ranks(candidate) : kNoShortKey;
  if (lane < kRun) ranks[warp * kRun + lane] = rank;
  __syncthreads();
  const int first = warp / plan.warps_per_plane * plan.warps_per_plane * kRun;
  const int end = lesser(first + plan.warps_per_plane * kRun, plan.warp_count() * kRun);
  unsigned place = 0;
  for (int other = first; other < end; ++other) place += ranks[other] < rank;
  if (rank != kNoShortKey) rank_at_place[first + place] = rank;
#pragma unroll
  for (int dy = 0; dy < kRun; ++dy) places[dy] = __shfl_sync(~0U, rank == kNoShortKey ? kNoShortKey : place, dy);
}

/// For each voxel of the tile's slices, where its node is in a slice of the job's keys, or -1 if it is none.
__device__ void locate_nodes(const SlidingPlan& plan, Int3 first, int* node_offsets) {
  const Nodes& nodes = plan.job.nodes;
  for (int index = threadIdx.x; index < kTileVoxels; index += blockDim.x) {
    const Int3 voxel{first.x + index % kColumns, first.y + index / kColumns, 0};
    const Int3 node = voxel / nodes.step;
    const bool is_node =
        index % kColumns < plan.tile.x && node * nodes.step == voxel && node.x < nodes.size.x && node.y < nodes.size.y;
    node_offsets[index] = is_node ? node.y * nodes.size.x + node.x : -1;
  }
}

/// Hands a slice's short keys to the job's keys, and clears them.
__device__ void flush_keys(const SlidingPlan& plan, SearchKey* keys, const int* node_offsets, unsigned* short_keys,
                           const unsigned* rank_at_place) {
#pragma unroll 1
  for (int index = threadIdx.x; index < kTileVoxels; index += blockDim.x) {
    const int offset = node_offsets[index];
    if (offset < 0) continue;
    unsigned* slot = short_keys + index / kColumns * kColumns + index % 2 * 32 + index % kColumns / 2;
    SearchKey best = kNoKey;
#pragma unroll 1
    for (int first = 0; first < plan.warp_count() * kRun; first += plan.warps_per_plane * kRun, slot += kTileVoxels) {
      const unsigned key = *slot;
      *slot = kNoShortKey;
      if (key == kNoShortKey) continue;
      best = lesser(best, make_key(key >> plan.rank_bits, rank_at_place[first + (key & ((1U << plan.rank_bits) - 1))]));
    }
    atomicMin(keys + offset, best);
  }
}

/// Width is the template's, or 0 for any.
template <int Width>
__global__ void __launch_bounds__(32 * kMostWarps, kResidentBlocks)
    sliding_kernel(const __grid_constant__ SlidingPlan plan, std::int64_t first_block) {
  extern __shared__ Row staged[];
  Row* fixed_rows = staged;
  Row* moving_rows = fixed_rows + plan.fixed_rows();
  auto* short_keys = reinterpret_cast<unsigned*>(moving_rows + plan.moving_rows());
  const int key_count = plan.planes() * kTileVoxels;
  auto* node_offsets = reinterpret_cast<int*>(short_keys + key_count);
  auto* rank_at_place = reinterpret_cast<unsigned*>(node_offsets + kTileVoxels);
  const KernelJob& job = plan.job;
  const Int3 patch = job.windows.patch;

  // Blocks of one tile run side by side, so that they find its voxels and keys in the cache.
  const std::int64_t block = first_block + blockIdx.x;
  const auto tile = unsigned(block / count(plan.groups));
  const Int3 group = unravel(unsigned(block - tile * count(plan.groups)), plan.groups) * plan.warps * Int3{1, kRun, 1};
  const Int3 first = unravel(tile, plan.tiles) * plan.tile;
  const Int3 fixed_first = job.nodes.first + first + job.windows.patch_first();
  const Int3 moving_first = fixed_first + job.windows.search_first() + group;

  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const Int3 own{warp % plan.warps.x, warp / plan.warps.x * kRun, 0};
  unsigned places[kRun];
  order_candidates(plan, group + own, rank_at_place + plan.warp_count() * kRun, rank_at_place, places);
  for (int index = threadIdx.x; index < key_count; index += blockDim.x) short_keys[index] = kNoShortKey;
  locate_nodes(plan, first, node_offsets);
  unsigned* own_keys = short_keys + warp / plan.warps_per_plane * kTileVoxels + lane;
  // A candidate outside the search window gets scale 0 and place kNoShortKey, and so never wins.
  unsigned scales[kRun];
#pragma unroll
  for (int dy = 0; dy < kRun; ++dy) scales[dy] = places[dy] == kNoShortKey ? 0 : 1U << plan.rank_bits;

  unsigned sums[2][kRows][kRun] = {};
  const int slices = lesser(plan.tile.z, job.nodes.span().z - first.z) + patch.z - 1;
  int next_node_z = divide_up(first.z, job.nodes.step);
  bool has_keys = false;
  for (int slice = 0;; ++slice) {
    const RowStager fixed(job.textures.fixed, fixed_first + Int3{0, 0, slice}, patch.z, plan.fixed_rows());
    const RowStager moving(job.textures.moving, moving_first + Int3{0, 0, slice}, patch.z, plan.moving_rows());
    if (has_keys) {
      flush_keys(plan, job.keys + offset_of({0, 0, next_node_z++}, job.nodes.size), node_offsets, short_keys,
                 rank_at_place);
    }
    if (slice == slices) break;
    if (slice < patch.z) {
      fixed.store<false>(fixed_rows);
      moving.store<false>(moving_rows);
    } else {
      fixed.store<true>(fixed_rows);
      moving.store<true>(moving_rows);
    }
    __syncthreads();
    has_keys = first.z + slice - (patch.z - 1) == next_node_z * job.nodes.step;
    if (places[0] != kNoShortKey) {
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        advance_column(fixed_rows->column((fixed_first.x & 3) + 2 * lane + side),
                       moving_rows[own.y].column((moving_first.x & 3) + own.x + 2 * lane + side), patch.y, sums[side]);
      }
      if (has_keys) {
#pragma unroll
        for (int row = 0; row < kRows; ++row) {
          uint2 best{kNoShortKey, kNoShortKey};
#pragma unroll
          for (int dy = 0; dy < kRun; ++dy) {
            const uint2 cost = sum_across(sums[0][row][dy], sums[1][row][dy], Width > 0 ? Width : patch.x);
            best = {min(best.x, cost.x * scales[dy] + places[dy]), min(best.y, cost.y * scales[dy] + places[dy])};
          }
          atomicMin(own_keys + row * kColumns, best.x);
          atomicMin(own_keys + row * kColumns + 32, best.y);
        }
      }
    }
    __syncthreads();
  }
}

auto kernel_for(int width) {
  // clang-format off
  switch (width) {
    case 3: return sliding_kernel<3>;
    case 5: return sliding_kernel<5>;
    case 7: return sliding_kernel<7>;
    case 9: return sliding_kernel<9>;
    case 11: return sliding_kernel<11>;
    case 15: return sliding_kernel<15>;
    default: return sliding_kernel<0>;
  }
  // clang-format on
}

/// The plan with the fewest blocks that fits shared memory. It has no warps if there is none.
SlidingPlan make_plan(const SearchJob& job, TexturePair textures, int most_warps) {
  SlidingPlan best{KernelJob(job, textures)};
  const Int3 patch = job.windows.patch;
  best.rank_bits = lesser(std::countl_zero(job.largest_cost() + 1) - 32, 8);
  if (patch.x > kMostPatchColumns || best.rank_bits < int(std::bit_width(unsigned(kRun - 1)))) return best;
  best.warps_per_plane = (1 << best.rank_bits) / kRun;
  const Int3 span = job.nodes.span();
  best.tile = {kColumns + 1 - patch.x, kRows, divide_up(span.z, divide_up(span.z, 96))};
  best.tiles = divide_up(span, best.tile);

  const Int3 runs = divide_up(job.windows.search, Int3{1, kRun, 1});
  for (int across = 1; across <= most_warps; ++across) {
    for (int down = 1; across * down <= most_warps; ++down) {
      SlidingPlan plan = best;
      plan.warps = {across, down, 1};
      plan.groups = divide_up(runs, plan.warps);
      const auto order = [](const SlidingPlan& p) { return std::pair(count(p.groups), p.warp_count()); };
      if (plan.shared_bytes() <= kSharedBytes && (best.warp_count() == 0 || order(plan) < order(best))) best = plan;
    }
  }
  return best;
}

}  // namespace

bool suits_sliding_kernel(const SearchJob& job) { return make_plan(job, {}, 1).warp_count() > 0; }

void sliding_search(Launcher& launcher, const SearchJob& job, TexturePair textures) {
  const auto kernel = kernel_for(job.windows.patch.x);
  const SlidingPlan plan = make_plan(job, textures, launcher.threads_for(kernel, 32 * kMostWarps) / 32);
  launcher.launch(kernel, plan,
                  {count(plan.tiles) * count(plan.groups), 32 * plan.warp_count(), plan.shared_bytes(),
                   shape_signature(job.windows.patch, plan.warps, plan.tile.z), &job.progress});
}

}  // namespace volmatch::cuda
