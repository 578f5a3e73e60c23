// One block a node: both windows go from the textures into shared memory, each thread sums a run of neighbouring
// candidates, and warps reduce the keys. Windows that do not fit pass through in pieces.
#include <algorithm>

#include "core/compute/team.h"
#include "cuda/divisor.cuh"
#include "cuda/search/kernels.cuh"
#include "cuda/search/texture.cuh"

namespace volmatch::cuda {
namespace {

constexpr int kMostThreads = 256;
constexpr int kBankRowBytes = 128;
/// It caps a thread at 64 registers. 48 are up to 8% slower.
constexpr int kLeastResidentBlocks = 4;
/// So many differences of 16 bits add up exactly in a float.
constexpr int kMostPieceWidth = 256;

struct WordVoxels {
  using Voxel = std::uint16_t;
  using Texel = uint2;
  using Register = unsigned;
  static constexpr int kShift = 2;
  __device__ static float coordinate(int texel) { return texel_of_quad(texel); }
  /// An odd number of words puts neighbouring rows into different banks.
  VM_INLINE static int pitch(int texels) { return 4 * texels + 2; }
  __device__ static void store(Voxel* to, Texel texel) {
    reinterpret_cast<unsigned*>(to)[0] = texel.x;
    reinterpret_cast<unsigned*>(to)[1] = texel.y;
  }
  /// Below 2²⁴ an integer has the bits of a float that is in proportion to it. So the float units, which would be idle,
  /// can take so many of a run's candidates.
  VM_INLINE static constexpr int float_candidates(int run) { return run == 9 ? 2 : 0; }
  __device__ static unsigned add_as_floats(Register a, Register b, unsigned sum) {
    return __float_as_uint(__uint_as_float(sum) + fabsf(__uint_as_float(a) - __uint_as_float(b)));
  }
  __device__ static unsigned add_difference(Register a, Register b, unsigned sum) { return __usad(a, b, sum); }
};

struct ByteVoxels {
  using Voxel = uint4;
  using Texel = uint4;
  using Register = uint4;
  static constexpr int kShift = 0;
  __device__ static float coordinate(int texel) { return float(texel); }
  VM_INLINE static int pitch(int texels) { return texels; }
  VM_INLINE static constexpr int float_candidates(int) { return 0; }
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
  Divisor across{1};  ///< A row's texels.
  int slice_texels = 0, slices = 0;
  int pitch = 0, slice_pitch = 0, voxels = 0;

  /// A warp reads `rows_in_use` rows of each slice at once. Padding lets the next slice's go on in the following banks.
  template <class Kind>
  static StagedWindow of(Int3 size, int rows_in_use = 0) {
    constexpr int kPerTexel = 1 << Kind::kShift;
    // It may start anywhere in a texel.
    const int across = divide_up(size.x + kPerTexel - 1, kPerTexel), pitch = Kind::pitch(across);
    int slice_pitch = pitch * size.y;
    if (Kind::kShift > 0 && rows_in_use > 0) slice_pitch += (rows_in_use - size.y) * pitch & (kBankRowBytes / 2 - 1);
    return {Divisor(across), across * size.y, size.z, pitch, slice_pitch, slice_pitch * size.z};
  }
  __device__ int offset(Int3 at) const { return at.z * slice_pitch + at.y * pitch + at.x; }

  /// A thread takes a place in all slices, and asks for several before it waits. Returns the staged voxel for `first`.
  template <class Kind>
  __device__ __forceinline__ const typename Kind::Voxel* fill(cudaTextureObject_t texture, Int3 first,
                                                              typename Kind::Voxel* shared) const {
    constexpr int kInFlight = 4;
#pragma unroll 1
    for (unsigned index = threadIdx.x; index < slice_texels; index += blockDim.x) {
      const int row = int(across.divide(index)), texel = int(index - row * across.value);
      auto* to = shared + offset({texel << Kind::kShift, row, 0});
      float3 at{Kind::coordinate((first.x >> Kind::kShift) + texel), float(first.y + row), float(first.z)};
#pragma unroll 1
      for (int left = slices; left > 0; left -= kInFlight) {
        typename Kind::Texel texels[kInFlight];
#pragma unroll
        for (int turn = 0; turn < kInFlight; ++turn, at.z += 1) {
          if (turn == 0 || turn < left) texels[turn] = tex3D<typename Kind::Texel>(texture, at.x, at.y, at.z);
        }
#pragma unroll
        for (int turn = 0; turn < kInFlight; ++turn, to += slice_pitch) {
          if (turn == 0 || turn < left) Kind::store(to, texels[turn]);
        }
      }
    }
    return shared + (first.x & ((1 << Kind::kShift) - 1));
  }
};

struct BlockPlan {
  KernelJob job;
  Numbering nodes;
  Int3 fixed_first, moving_first;  ///< Of the first node's windows.
  Int3 candidates;                 ///< A block's.
  Numbering runs;                  ///< The same, with x counted in runs.
  Numbering chunks;                ///< The blocks that share one node's candidates.
  Int3 piece;                      ///< The part of the template that is staged at once.
  StagedWindow fixed, moving;
  Divisor team_size;
  int teams;        ///< Threads that share a run, taking turns with the template's rows. At most a piece's.
  int cost_offset;  ///< Bytes of shared memory before the candidates' costs.
  Divisor piece_height;
  /// From a team's row to its next: how far down, how far on in the moving window, and how much more past a slice's
  /// end.
  int step_down, moving_step, moving_skip;
};

/// A thread's Run candidates lie along x. They share their loads, without which shared memory would set the pace.
template <class Kind, int Run>
__device__ __forceinline__ void sum_row(const typename Kind::Voxel* fixed, const typename Kind::Voxel* moving,
                                        int width, unsigned (&sums)[Run]) {
  // The run's moving voxels, which turn by one place with each column.
  typename Kind::Register ring[Run];
  constexpr int kFloats = Kind::float_candidates(Run);
  unsigned row_sums[Run] = {};
#pragma unroll
  for (int index = 0; index + 1 < Run; ++index) ring[index] = moving[index];
  const auto add_column = [&](int column) {
    const typename Kind::Register value = fixed[column];
    ring[(column + Run - 1) % Run] = moving[column + Run - 1];
#pragma unroll
    for (int index = 0; index < Run; ++index) {
      const auto other = ring[(column + index) % Run];
      if constexpr (kFloats > 0) {
        if (index < kFloats) {
          row_sums[index] = Kind::add_as_floats(value, other, row_sums[index]);
          continue;
        }
      }
      sums[index] = Kind::add_difference(value, other, sums[index]);
    }
  };
  [&] {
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
  }();
#pragma unroll
  for (int index = 0; index < Run; ++index) sums[index] += row_sums[index];
}

/// Lowers the node's key by a warp's runs. A thread has so many `candidates` inside the search window.
template <int Run, class Cost>
__device__ void lower_key(const Cost* costs, const std::uint32_t* ranks, int candidates, SearchKey* key) {
  Cost own[Run], least = ~Cost{0};
#pragma unroll
  for (int index = 0; index < Run; ++index) {
    own[index] = index < candidates ? costs[index] : ~Cost{0};
    least = lesser(least, own[index]);
  }
  least = Team::least(least);
  if (least == ~Cost{0}) return;
  unsigned winners = 0, rank = ~0U;
#pragma unroll
  for (int index = 0; index < Run; ++index) {
    if (own[index] == least) winners += 1U << index;
  }
#pragma unroll 1
  for (; winners != 0; winners &= winners - 1) rank = lesser(rank, ranks[__ffs(int(winners)) - 1]);
  rank = Team::least(rank);
  if (threadIdx.x % 32 == 0) atomicMin(key, make_key(least, rank));
}

/// IsUsual says that the template is one piece and as wide as a run, which saves 5%.
template <class Kind, int Run, class Cost, bool IsUsual>
__global__ void __launch_bounds__(kMostThreads, kLeastResidentBlocks)
    block_kernel(const __grid_constant__ BlockPlan plan, std::int64_t first_block) {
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
  const Int3 corner = plan.nodes[node] * job.nodes.step;
  const int team = int(plan.team_size.divide(threadIdx.x)), run = threadIdx.x - team * plan.runs.total;
  const Int3 own = plan.runs[run] * Int3{Run, 1, 1};
  Cost* costs = reinterpret_cast<Cost*>(reinterpret_cast<char*>(shared) + plan.cost_offset) + run * Run;
  if (team == 0) {
#pragma unroll
    for (int index = 0; index < Run; ++index) costs[index] = 0;
  }

  const auto add_piece = [&](Int3 at, Int3 piece) {
    const auto* fixed = plan.fixed.fill<Kind>(job.textures.fixed, plan.fixed_first + corner + at, fixed_window);
    const auto* moving =
        plan.moving.fill<Kind>(job.textures.moving, plan.moving_first + corner + at + chunk, moving_window);
    __syncthreads();
    if (team < plan.teams) {
      unsigned sums[Run] = {};  // A piece is too small to overflow them.
      const int z = int(plan.piece_height.divide(team));
      int y = team - z * plan.piece.y;
      const auto* end = fixed + piece.z * plan.fixed.slice_pitch;
      moving += plan.moving.offset(own + Int3{0, y, z});
#pragma unroll 1
      for (fixed += team * plan.fixed.pitch; fixed < end; fixed += plan.teams * plan.fixed.pitch) {
        if (IsUsual || y < piece.y) sum_row<Kind>(fixed, moving, piece.x, sums);
        moving += plan.moving_step;
        if ((y += plan.step_down) >= plan.piece.y) {
          y -= plan.piece.y;
          moving += plan.moving_skip;
        }
      }
#pragma unroll
      for (int index = 0; index < Run; ++index) atomicAdd(costs + index, Cost{sums[index]});
    }
    __syncthreads();
  };
  if constexpr (IsUsual) {
    add_piece({}, {Run, patch.y, patch.z});
  } else {
#pragma unroll 1
    for (Int3 at; at.z < patch.z; at.z += plan.piece.z) {
#pragma unroll 1
      for (at.y = 0; at.y < patch.y; at.y += plan.piece.y) {
#pragma unroll 1
        for (at.x = 0; at.x < patch.x; at.x += plan.piece.x) add_piece(at, lesser(plan.piece, patch - at));
      }
    }
  }

  if (threadIdx.x / 32 * 32 >= plan.runs.total) return;
  const Int3 search = job.windows.search, first = chunk + own;
  const bool has_run = team == 0 && first.y < search.y && first.z < search.z;
  lower_key<Run>(costs, job.ranks + ((first.z * search.y + first.y) * search.x + first.x),
                 has_run ? search.x - first.x : 0, job.keys + node);
}

/// Cuts `whole` into more and more equal parts along their longest side, until a part `fits`.
Int3 cut_until(Int3 whole, const auto& fits) {
  Int3 part = whole;
  for (Int3 parts = Int3::all(1); !fits(part) && count(part) > 1; part = divide_up(whole, parts)) {
    ++parts[part.z == greatest(part) ? 2 : part.y == greatest(part) ? 1 : 0];
  }
  return part;
}

/// More teams fill the lanes better and stage sooner, but each warp has to be set up. The times are in instructions,
/// fitted to searches from 3³ to 9³ on an H100.
int choose_teams(Int3 piece, int run, int team, int most_threads) {
  constexpr int kSetUp = 300, kRowStart = 25;
  const int rows = piece.y * piece.z, row = piece.x * (run + 3) + kRowStart;
  const auto time = [&](int teams) {
    return (divide_up(team * teams, 32) + 1) * (divide_up(rows, teams) * row + kSetUp);
  };
  int best = 1;
  for (int teams = 2; teams <= lesser(rows, most_threads / team); ++teams) {
    if (time(teams) < time(best)) best = teams;
  }
  return best;
}

template <class Kind, int Run, class Cost>
void search(Launcher& launcher, const SearchJob& job, TexturePair textures) {
  constexpr Int3 kRun{Run, 1, 1};
  const Int3 patch = job.windows.patch;
  const int most_threads = threads_for(launcher, block_kernel<Kind, Run, Cost, false>, kMostThreads);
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
               sizeof(typename Kind::Voxel) +
           (Kind::kShift > 0 ? kBankRowBytes * (piece.z + runs.z - 1) : 0);
  };
  constexpr int kCostBytes = sizeof(Cost);
  const std::size_t cost_bytes = count(runs) * Run * sizeof(Cost);
  const Int3 piece = cut_until(patch, [&](Int3 part) {
    return part.x <= kMostPieceWidth && std::size_t(count(part)) <= kSharedBytes &&
           window_bytes(part) + cost_bytes + sizeof(Cost) <= kSharedBytes;
  });
  const int team = int(count(runs)), teams = choose_teams(piece, Run, team, most_threads);

  const auto fixed = StagedWindow::of<Kind>(piece),
             moving = StagedWindow::of<Kind>(piece + runs * kRun - 1, runs.y + lesser(teams, divide_up(32, team)) - 1);
  const Int3 fixed_first = job.nodes.first + job.windows.patch_first();
  const BlockPlan plan{
      KernelJob(job, textures),
      Numbering(job.nodes.size),
      fixed_first,
      fixed_first + job.windows.search_first(),
      runs * kRun,
      Numbering(runs),
      Numbering(divide_up(all_runs, runs)),
      piece,
      fixed,
      moving,
      Divisor(team),
      teams,
      divide_up(int((fixed.voxels + moving.voxels) * sizeof(typename Kind::Voxel)), kCostBytes) * kCostBytes,
      Divisor(piece.y),
      teams % piece.y,
      teams / piece.y * moving.slice_pitch + teams % piece.y * moving.pitch,
      moving.slice_pitch - piece.y * moving.pitch};
  const int threads = divide_up(team * teams, 32) * 32;
  auto* kernel = block_kernel<Kind, Run, Cost, false>;
  if constexpr (kCostBytes == 4) {
    if (piece == patch && patch.x == Run) kernel = block_kernel<Kind, Run, Cost, true>;
  }
  cuda::launch(launcher, kernel, plan,
               {count(job.nodes.size) * plan.chunks.total, threads, plan.cost_offset + cost_bytes,
                shape_signature(patch, runs, job.nodes.step), &job.progress});
}

template <class Kind, int Run>
void search(Launcher& launcher, const SearchJob& job, TexturePair textures) {
  (job.largest_cost() < ~0U ? search<Kind, Run, unsigned> : search<Kind, Run, SearchKey>)(launcher, job, textures);
}

}  // namespace

void block_search(Launcher& launcher, const SearchJob& job, TexturePair textures) {
  if (job.fixed == nullptr) return search<ByteVoxels, 3>(launcher, job, textures);
  // For each column, a run takes its differences and, at twice their price, two loads.
  const auto time = [&](int run) { return divide_up(job.windows.search.x, run) * (run + 4); };
  const int run = std::ranges::min({3, 5, 7, 9}, {}, time);
  if (run == 3) search<WordVoxels, 3>(launcher, job, textures);
  if (run == 5) search<WordVoxels, 5>(launcher, job, textures);
  if (run == 7) search<WordVoxels, 7>(launcher, job, textures);
  if (run == 9) search<WordVoxels, 9>(launcher, job, textures);
}

}  // namespace volmatch::cuda
