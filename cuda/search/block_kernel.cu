// One block a node: both windows go from the textures into shared memory, each thread sums a run of neighbouring
// candidates, and warps reduce the keys. Windows that do not fit pass through in pieces.
#include "cuda/divisor.cuh"
#include "cuda/search/kernels.cuh"
#include "cuda/search/texture.cuh"

namespace volmatch::cuda {
namespace {

/// Candidates a thread, along x. They share their loads, without which shared memory would set the pace.
constexpr int kShortRun = 3, kLongRun = 9;
constexpr int kMostThreads = 256;

struct WordVoxels {
  using Voxel = std::uint16_t;
  using Texel = uint2;
  using Register = unsigned;
  static constexpr int kShift = 2;
  __device__ static Texel fetch(cudaTextureObject_t texture, Int3 at) { return fetch_quad(texture, at.x, at.y, at.z); }
  /// An odd number of words puts neighbouring rows into different banks.
  VM_INLINE static int pitch(int texels) { return 4 * texels + 2; }
  __device__ static void store(Voxel* to, Texel texel) {
    reinterpret_cast<unsigned*>(to)[0] = texel.x;
    reinterpret_cast<unsigned*>(to)[1] = texel.y;
  }
  __device__ static unsigned add_difference(Register a, Register b, unsigned sum) { return __usad(a, b, sum); }
};

struct ByteVoxels {
  using Voxel = uint4;
  using Texel = uint4;
  using Register = uint4;
  static constexpr int kShift = 0;
  __device__ static Texel fetch(cudaTextureObject_t texture, Int3 at) {
    return tex3D<uint4>(texture, at.x, at.y, at.z);
  }
  VM_INLINE static int pitch(int texels) { return texels; }
  __device__ static void store(Voxel* to, Texel texel) { *to = texel; }
  __device__ static unsigned add_difference(Register a, Register b, unsigned sum) {
    return sum + __vsadu4(a.x, b.x) + __vsadu4(a.y, b.y) + __vsadu4(a.z, b.z) + __vsadu4(a.w, b.w);
  }
};

/// A box whose members are numbered with x running fastest.
struct Numbering {
  Divisor x{1}, y{1};
  int total = 0;

  Numbering() = default;
  explicit Numbering(Int3 size) : x(size.x), y(size.y), total(int(count(size))) {}
  __device__ Int3 operator[](unsigned index) const {
    const unsigned row = x.divide(index), z = y.divide(row);
    return {int(index - row * x.value), int(row - z * y.value), int(z)};
  }
};

/// A box of voxels in shared memory.
struct StagedWindow {
  Numbering texels;
  int pitch = 0, voxels = 0;

  template <class Kind>
  static StagedWindow of(Int3 size) {
    constexpr int kPerTexel = 1 << Kind::kShift;
    // It may start anywhere in a texel.
    const int across = divide_up(size.x + kPerTexel - 1, kPerTexel), pitch = Kind::pitch(across);
    return {Numbering({across, size.y, size.z}), pitch, pitch * size.y * size.z};
  }
  __device__ int offset(Int3 at) const { return (at.z * int(texels.y.value) + at.y) * pitch + at.x; }

  /// Returns the staged voxel for `first`.
  template <class Kind>
  __device__ const typename Kind::Voxel* fill(cudaTextureObject_t texture, Int3 first,
                                              typename Kind::Voxel* shared) const {
    const Int3 first_texel{first.x >> Kind::kShift, first.y, first.z};
    for (int index = threadIdx.x; index < texels.total; index += blockDim.x) {
      const Int3 texel = texels[index];
      Kind::store(shared + offset({texel.x << Kind::kShift, texel.y, texel.z}),
                  Kind::fetch(texture, first_texel + texel));
    }
    return shared + (first.x & ((1 << Kind::kShift) - 1));
  }
};

struct BlockPlan {
  KernelJob job;
  Numbering nodes;
  Int3 candidates;   ///< A block's.
  Numbering runs;    ///< The same, with x counted in runs.
  Numbering chunks;  ///< The blocks that share one node's candidates.
  Int3 piece;        ///< The part of the template that is staged at once.
  StagedWindow fixed, moving;
  Divisor team_size;
  int teams;  ///< Threads that share a run, taking turns with the template's rows.
};

template <class Kind, int Run>
__device__ __forceinline__ void sum_row(const typename Kind::Voxel* fixed, const typename Kind::Voxel* moving,
                                        int width, unsigned (&sums)[Run]) {
  // The run's moving voxels, which turn by one place with each column.
  typename Kind::Register ring[Run];
#pragma unroll
  for (int index = 0; index + 1 < Run; ++index) ring[index] = moving[index];
  const auto add_column = [&](int column) {
    const typename Kind::Register value = fixed[column];
    ring[(column + Run - 1) % Run] = moving[column + Run - 1];
#pragma unroll
    for (int index = 0; index < Run; ++index)
      sums[index] = Kind::add_difference(value, ring[(column + index) % Run], sums[index]);
  };
#pragma unroll 1
  for (; width >= Run; width -= Run, fixed += Run, moving += Run) {
#pragma unroll
    for (int column = 0; column < Run; ++column) add_column(column);
    if (width == Run) return;
  }
#pragma unroll
  for (int column = 0; column + 1 < Run; ++column) {
    if (column >= width) break;
    add_column(column);
  }
}

/// Adds up the teams' costs, which lie in shared memory by team and candidate, and lowers the node's key.
template <int Run>
__device__ void lower_key(const BlockPlan& plan, const std::uint64_t* costs, Int3 chunk, SearchKey* key) {
  const View<const std::uint32_t> ranks{plan.job.ranks, plan.job.windows.search};
  const int candidates = plan.runs.total * Run;
  SearchKey best = kNoKey;
#pragma unroll 1
  for (unsigned index = threadIdx.x; index < candidates; index += blockDim.x) {
    const Int3 candidate = chunk + plan.runs[index / Run] * Int3{Run, 1, 1} + Int3{int(index % Run), 0, 0};
    if (!ranks.contains(candidate)) continue;
    std::uint64_t cost = costs[index];
#pragma unroll 1
    for (unsigned other = index + candidates; other < plan.teams * candidates; other += candidates)
      cost += costs[other];
    best = lesser(best, make_key(cost, ranks(candidate)));
  }
  for (int lanes = 16; lanes > 0; lanes /= 2) best = lesser(best, __shfl_xor_sync(~0U, best, lanes));
  if (threadIdx.x % 32 == 0 && best != kNoKey) atomicMin(key, best);
}

template <class Kind, int Run>
__global__ void block_kernel(const __grid_constant__ BlockPlan plan, std::int64_t first_block) {
  extern __shared__ uint4 shared[];
  auto* fixed_window = reinterpret_cast<typename Kind::Voxel*>(shared);
  auto* moving_window = fixed_window + plan.fixed.voxels;
  const KernelJob& job = plan.job;
  const Int3 patch = job.windows.patch;

  const std::int64_t block = first_block + blockIdx.x;
  auto node = unsigned(block);
  Int3 chunk;
  if (plan.chunks.total > 1) {
    node = unsigned(block / plan.chunks.total);
    chunk = plan.chunks[unsigned(block) - node * plan.chunks.total] * plan.candidates;
  }
  const Int3 corner = job.nodes.voxel(plan.nodes[node]) + job.windows.patch_first();
  const int team = int(plan.team_size.divide(threadIdx.x));
  const int own_offset = plan.moving.offset(plan.runs[threadIdx.x - team * plan.runs.total] * Int3{Run, 1, 1});

  std::uint64_t costs[Run] = {};
  for (Int3 at; at.z < patch.z; at.z += plan.piece.z) {
    for (at.y = 0; at.y < patch.y; at.y += plan.piece.y) {
      for (at.x = 0; at.x < patch.x; at.x += plan.piece.x) {
        const auto* fixed = plan.fixed.fill<Kind>(job.textures.fixed, corner + at, fixed_window);
        const auto* moving =
            own_offset + plan.moving.fill<Kind>(job.textures.moving, corner + at + job.windows.search_first() + chunk,
                                                moving_window);
        __syncthreads();
        const Int3 piece = lesser(plan.piece, patch - at);
        unsigned sums[Run] = {};  // A piece is too small to overflow them.
        for (Int3 row{0, team, 0}; team < plan.teams && row.z < piece.z; ++row.z, row.y -= piece.y) {
          const auto *f = fixed + plan.fixed.offset(row), *m = moving + plan.moving.offset(row);
#pragma unroll 1
          for (; row.y < piece.y; row.y += plan.teams) {
            sum_row<Kind>(f, m, piece.x, sums);
            f += plan.teams * plan.fixed.pitch;
            m += plan.teams * plan.moving.pitch;
          }
        }
#pragma unroll
        for (int index = 0; index < Run; ++index) costs[index] += sums[index];
        __syncthreads();
      }
    }
  }

  auto* all_costs = reinterpret_cast<std::uint64_t*>(shared);
#pragma unroll
  for (int index = 0; index < Run; ++index) all_costs[threadIdx.x * Run + index] = costs[index];
  __syncthreads();
  lower_key<Run>(plan, all_costs, chunk, job.keys + node);
}

/// Cuts `whole` into more and more equal parts along their longest side, until a part `fits`.
Int3 cut_until(Int3 whole, const auto& fits) {
  Int3 part = whole;
  for (Int3 parts = Int3::all(1); !fits(part) && count(part) > 1; part = divide_up(whole, parts)) {
    ++parts[part.z == greatest(part) ? 2 : part.y == greatest(part) ? 1 : 0];
  }
  return part;
}

template <class Kind, int Run>
void search(Launcher& launcher, const SearchJob& job, TexturePair textures) {
  constexpr Int3 kRun{Run, 1, 1};
  const Int3 patch = job.windows.patch;
  const int most_threads = launcher.threads_for(block_kernel<Kind, Run>, kMostThreads);
  // A slow card sums about a million samples a millisecond in one block, and a block should be a small part of a
  // launch.
  const double most_samples = 1e5 * lesser(launcher.limit_ms(), 100.0);
  const Int3 all_runs = divide_up(job.windows.search, kRun);
  const Int3 runs = cut_until(all_runs, [&](Int3 part) {
    return count(part) <= most_threads && double(count(part) * Run * count(patch)) <= most_samples;
  });
  const auto window_bytes = [&](Int3 piece) {
    return (std::size_t(StagedWindow::of<Kind>(piece).voxels) +
            StagedWindow::of<Kind>(piece + runs * kRun - 1).voxels) *
           sizeof(typename Kind::Voxel);
  };
  const Int3 piece = cut_until(
      patch, [&](Int3 part) { return std::size_t(count(part)) <= kSharedBytes && window_bytes(part) <= kSharedBytes; });
  // Enough to fill two warps, and more for many rows. Three or four warps are 8% and 18% slower on a small template.
  const int rows = piece.y * piece.z, team = int(count(runs));
  const int teams = clamped(greater(rows / 32, lesser(64 / team, rows)), 1, most_threads / team);

  const BlockPlan plan{KernelJob(job, textures),
                       Numbering(job.nodes.size),
                       runs * kRun,
                       Numbering(runs),
                       Numbering(divide_up(all_runs, runs)),
                       piece,
                       StagedWindow::of<Kind>(piece),
                       StagedWindow::of<Kind>(piece + runs * kRun - 1),
                       Divisor(team),
                       teams};
  const int threads = divide_up(team * teams, 32) * 32;
  launcher.launch(block_kernel<Kind, Run>, plan,
                  {count(job.nodes.size) * plan.chunks.total, threads,
                   greater(window_bytes(piece), threads * Run * sizeof(std::uint64_t)),
                   shape_signature(patch, runs, job.nodes.step), &job.progress});
}

}  // namespace

void block_search(Launcher& launcher, const SearchJob& job, TexturePair textures) {
  if (job.fixed == nullptr) return search<ByteVoxels, kShortRun>(launcher, job, textures);
  // A candidate of a long run costs two thirds as much, but more of them may lie past the window.
  const auto padded = [&](int run) { return divide_up(job.windows.search.x, run) * run; };
  const bool is_long = 2 * padded(kLongRun) < 3 * padded(kShortRun);
  (is_long ? search<WordVoxels, kLongRun> : search<WordVoxels, kShortRun>)(launcher, job, textures);
}

}  // namespace volmatch::cuda
