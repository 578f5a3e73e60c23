// One block a node: both windows go from the textures into shared memory, each thread sums three neighbouring
// candidates, and warps reduce the keys. Windows that do not fit pass through in pieces.
#include "cuda/search/kernels.cuh"
#include "cuda/search/texture.cuh"

namespace volmatch::cuda {
namespace {

constexpr int kRun = 3;  // Candidates a thread, along x. They share their loads.
constexpr int kMostThreads = 256;

struct WordVoxels {
  using Voxel = std::uint16_t;
  using Texel = uint2;
  static constexpr int kShift = 2;
  __device__ static Texel fetch(cudaTextureObject_t texture, Int3 at) { return fetch_quad(texture, at.x, at.y, at.z); }
  __device__ static unsigned add_difference(Voxel a, Voxel b, unsigned sum) { return __usad(a, b, sum); }
};

struct ByteVoxels {
  using Voxel = uint4;
  using Texel = uint4;
  static constexpr int kShift = 0;
  __device__ static Texel fetch(cudaTextureObject_t texture, Int3 at) {
    return tex3D<uint4>(texture, at.x, at.y, at.z);
  }
  __device__ static unsigned add_difference(Voxel a, Voxel b, unsigned sum) {
    return sum + __vsadu4(a.x, b.x) + __vsadu4(a.y, b.y) + __vsadu4(a.z, b.z) + __vsadu4(a.w, b.w);
  }
};

struct BlockPlan {
  KernelJob job;
  Int3 runs{};          ///< A block's candidates, with x counted in runs.
  Int3 chunks{};        ///< The blocks that share one node's candidates.
  Int3 piece{};         ///< The part of the template that is staged at once.
  Int3 fixed_texels{};  ///< The staged windows.
  Int3 moving_texels{};
  int teams = 1;  ///< Threads that share a run, taking turns with the template's rows.

  VM_INLINE Int3 candidates() const { return runs * Int3{kRun, 1, 1}; }
};

/// Returns the staged voxel for `first`.
template <class Kind>
__device__ const typename Kind::Voxel* stage(cudaTextureObject_t texture, Int3 first, Int3 texels,
                                             typename Kind::Texel* shared) {
  const Int3 first_texel{first.x >> Kind::kShift, first.y, first.z};
  for (int index = threadIdx.x; index < texels.x * texels.y * texels.z; index += blockDim.x) {
    shared[index] = Kind::fetch(texture, first_texel + unravel(index, texels));
  }
  return reinterpret_cast<const typename Kind::Voxel*>(shared) + (first.x & ((1 << Kind::kShift) - 1));
}

template <class Kind>
__device__ void sum_piece(const BlockPlan& plan, const typename Kind::Voxel* fixed, const typename Kind::Voxel* moving,
                          Int3 piece, int team, unsigned (&sums)[kRun]) {
  const int fixed_pitch = plan.fixed_texels.x << Kind::kShift;
  const int moving_pitch = plan.moving_texels.x << Kind::kShift;
  for (int y = team, z = 0; z < piece.z; ++z, y -= piece.y) {
    for (; y < piece.y; y += plan.teams) {
      const auto* f = fixed + (z * plan.fixed_texels.y + y) * fixed_pitch;
      const auto* m = moving + (z * plan.moving_texels.y + y) * moving_pitch;
      typename Kind::Voxel first = m[0], second = m[1];
      const auto add_column = [&](int x) {
        const auto value = f[x], third = m[x + 2];
        sums[0] = Kind::add_difference(value, first, sums[0]);
        sums[1] = Kind::add_difference(value, second, sums[1]);
        sums[2] = Kind::add_difference(value, third, sums[2]);
        first = second;
        second = third;
      };
      // Unrolled by hand: with `#pragma unroll 3`, nvcc 13.0 leaves out the remainder and runs past the end.
      int x = 0;
#pragma unroll 1
      for (; x + 3 <= piece.x; x += 3) add_column(x), add_column(x + 1), add_column(x + 2);
#pragma unroll 1
      for (; x < piece.x; ++x) add_column(x);
    }
  }
}

template <class Kind>
__global__ void block_kernel(const __grid_constant__ BlockPlan plan, std::int64_t first_block) {
  extern __shared__ uint4 shared[];
  auto* fixed_window = reinterpret_cast<typename Kind::Texel*>(shared);
  auto* moving_window = fixed_window + count(plan.fixed_texels);
  const KernelJob& job = plan.job;
  const Int3 patch = job.windows.patch;

  const std::int64_t block = first_block + blockIdx.x;
  const auto node = unsigned(block / count(plan.chunks));
  const Int3 chunk = unravel(unsigned(block - node * count(plan.chunks)), plan.chunks) * plan.candidates();
  const Int3 corner = job.nodes.voxel(unravel(node, job.nodes.size)) + job.windows.patch_first();
  const int runs = int(count(plan.runs));
  const int team = threadIdx.x / runs;
  const int run = threadIdx.x - team * runs;
  const Int3 own = unravel(run, plan.runs) * Int3{kRun, 1, 1};
  const int own_offset = ((own.z * plan.moving_texels.y + own.y) * plan.moving_texels.x << Kind::kShift) + own.x;

  unsigned long long costs[kRun] = {};
  for (Int3 at; at.z < patch.z; at.z += plan.piece.z) {
    for (at.y = 0; at.y < patch.y; at.y += plan.piece.y) {
      for (at.x = 0; at.x < patch.x; at.x += plan.piece.x) {
        const auto* fixed = stage<Kind>(job.textures.fixed, corner + at, plan.fixed_texels, fixed_window);
        const auto* moving = stage<Kind>(job.textures.moving, corner + at + job.windows.search_first() + chunk,
                                         plan.moving_texels, moving_window);
        __syncthreads();
        unsigned sums[kRun] = {};  // A piece is too small to overflow them.
        if (team < plan.teams)
          sum_piece<Kind>(plan, fixed, moving + own_offset, lesser(plan.piece, patch - at), team, sums);
        for (int index = 0; index < kRun; ++index) costs[index] += sums[index];
        __syncthreads();
      }
    }
  }

  if (plan.teams > 1) {
    auto* partial = reinterpret_cast<unsigned long long*>(shared);
    for (int index = 0; index < kRun; ++index) partial[threadIdx.x * kRun + index] = costs[index];
    __syncthreads();
    for (int other = 1; team == 0 && other < plan.teams; ++other) {
      for (int index = 0; index < kRun; ++index) costs[index] += partial[(other * runs + run) * kRun + index];
    }
  }

  SearchKey best = kNoKey;
  const View<const std::uint32_t> ranks{job.ranks, job.windows.search};
  for (int index = 0; index < kRun; ++index) {
    const Int3 candidate = chunk + own + Int3{index, 0, 0};
    if (team == 0 && ranks.contains(candidate)) best = lesser(best, make_key(costs[index], ranks(candidate)));
  }
  for (int lanes = 16; lanes > 0; lanes /= 2) best = lesser(best, __shfl_xor_sync(~0U, best, lanes));
  if (threadIdx.x % 32 == 0 && best != kNoKey) atomicMin(job.keys + node, best);
}

/// Cuts `whole` into more and more equal parts along their longest side, until a part `fits`.
Int3 cut_until(Int3 whole, const auto& fits) {
  Int3 part = whole;
  for (Int3 parts = Int3::all(1); !fits(part) && count(part) > 1; part = divide_up(whole, parts)) {
    ++parts[part.z == greatest(part) ? 2 : part.y == greatest(part) ? 1 : 0];
  }
  return part;
}

template <class Kind>
void search(Launcher& launcher, const SearchJob& job, TexturePair textures) {
  const Int3 patch = job.windows.patch;
  const int most_threads = launcher.threads_for(block_kernel<Kind>, kMostThreads);
  // A slow card sums about a million samples a millisecond in one block, and a block should be a small part of a
  // launch.
  const double most_samples = 1e5 * lesser(launcher.limit_ms(), 100.0);
  const auto texels = [](Int3 voxels) {
    constexpr int kPerTexel = 1 << Kind::kShift;
    return Int3{divide_up(voxels.x + kPerTexel - 1, kPerTexel), voxels.y, voxels.z};
  };
  const auto window_bytes = [&](Int3 piece, Int3 runs) {
    return (count(texels(piece)) + count(texels(piece + runs * Int3{kRun, 1, 1} - 1))) * sizeof(typename Kind::Texel);
  };

  BlockPlan plan{KernelJob(job, textures)};
  const Int3 all_runs = divide_up(job.windows.search, Int3{kRun, 1, 1});
  plan.runs = cut_until(all_runs, [&](Int3 runs) {
    return count(runs) <= most_threads && double(count(runs) * kRun * count(patch)) <= most_samples;
  });
  plan.chunks = divide_up(all_runs, plan.runs);
  plan.piece = cut_until(patch, [&](Int3 piece) { return window_bytes(piece, plan.runs) <= kSharedBytes; });
  plan.fixed_texels = texels(plan.piece);
  plan.moving_texels = texels(plan.piece + plan.candidates() - 1);
  const int runs = int(count(plan.runs));
  plan.teams = clamped(plan.piece.y * plan.piece.z / 32, 1, most_threads / runs);

  const int threads = divide_up(runs * plan.teams, 32) * 32;
  const std::size_t partial_bytes = plan.teams > 1 ? threads * kRun * sizeof(SearchKey) : 0;
  launcher.launch(
      block_kernel<Kind>, plan,
      {count(job.nodes.size) * count(plan.chunks), threads, greater(window_bytes(plan.piece, plan.runs), partial_bytes),
       shape_signature(patch, plan.runs, job.nodes.step), &job.progress});
}

}  // namespace

void block_search(Launcher& launcher, const SearchJob& job, TexturePair textures) {
  job.fixed != nullptr ? search<WordVoxels>(launcher, job, textures) : search<ByteVoxels>(launcher, job, textures);
}

}  // namespace volmatch::cuda
