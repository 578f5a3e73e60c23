// The dense search, at a cost that hardly depends on the template. sliding_plan.cuh says how it works.
#include <array>
#include <bit>
#include <tuple>

#include "cuda/search/sliding_feeder.cuh"
#include "cuda/search/sliding_summer.cuh"

namespace volmatch::cuda {
namespace sliding {
namespace {

template <class Key>
__device__ void fill_shared_memory(const Plan& plan, const Tile& tile, Shared& shared) {
  const View<const std::uint32_t> ranks{plan.job.ranks, plan.job.windows.search};
  if (const int index = threadIdx.x; index < plan.summer_count() * kRun) {
    const Int3 candidate = tile.first_candidate + own_candidate(plan, index / kRun) + Int3{0, index % kRun, 0};
    shared.ranks[index] = ranks.contains(candidate) ? ranks(candidate) : kNoRank;
  }

  const Nodes& nodes = plan.job.nodes;
  for (int index = threadIdx.x; index < kRows * kColumns; index += blockDim.x) {
    const int row = index / kColumns, column = index % kColumns;
    const Int3 voxel = plan.voxel_of(tile.first_quad + column / 4) + Int3{column % 4, row, 0};
    const Int3 node = voxel / nodes.step;
    const bool is_node =
        column < 4 * plan.tile_quads && node * nodes.step == voxel && node.x < nodes.size.x && node.y < nodes.size.y;
    shared.node_offsets[row][column] = is_node ? node.y * nodes.size.x + node.x : -1;
    for (int slice = 0; slice < plan.buffers; ++slice) {
      KeyPlane<Key>* planes = Buffer<Key>(plan, shared, slice).planes;
      for (int plane = 0; plane < plan.planes; ++plane)
        planes[plane].keys[row][column / 32][column % 32] = planes->kNone;
    }
  }
}

template <class Key, int Side>
__global__ void __launch_bounds__(32 * (kMostSummers + kFeeders), 1)
    sliding_kernel(const __grid_constant__ Plan plan, std::int64_t first_block) {
  extern __shared__ Shared shared[];
  const Tile tile(plan, first_block + blockIdx.x);
  fill_shared_memory<Key>(plan, tile, *shared);
  __syncthreads();
  // The shuffle tells the compiler that a warp's lanes take the same branch.
  if (const int warp = __shfl_sync(~0U, threadIdx.x / 32, 0); warp < plan.summer_count()) {
    Summer<Key, Side>(plan, tile, *shared, warp).run();
  } else {
    Feeder<Key>(plan, tile, *shared).run();
  }
}

/// The usual templates save 5% with code of their own.
auto kernel_for(const Plan& plan) {
  constexpr std::array kSquare{sliding_kernel<unsigned, 3>, sliding_kernel<unsigned, 5>, sliding_kernel<unsigned, 7>,
                               sliding_kernel<unsigned, 9>};
  const Int3 patch = plan.job.windows.patch;
  if (plan.has_wide_keys) return sliding_kernel<SearchKey, 0>;
  const bool is_usual = patch.x == patch.y && patch.x % 2 == 1 && patch.x >= 3 && patch.x <= 9;
  return is_usual ? kSquare[patch.x / 2 - 1] : sliding_kernel<unsigned, 0>;
}

std::size_t shared_bytes(const Plan& plan) { return sizeof(Shared) + plan.buffers * plan.buffer_bytes(); }

/// The plan with the fewest blocks that fits shared memory. It has no summers if there is none.
Plan make_plan(const Launcher& launcher, const SearchJob& job, TexturePair textures) {
  constexpr int kMostSlices = 96;
  Plan best{KernelJob(job, textures)};
  const Int3 patch = job.windows.patch;
  const int width = patch.x, spare_bits = std::countl_zero(job.largest_cost() + 1) - 32;
  best.has_wide_keys = spare_bits < int(std::bit_width(unsigned(kRun - 1)));
  best.place_bits = best.has_wide_keys ? 8 : lesser(spare_bits, 8);
  // A lane's four columns are summed in 32 bits either way.
  const bool suits_wide_keys = lesser(width, patch.y) >= kLong && job.largest_cost() / width < 1U << 30;
  if (width > kColumns / 2 || (best.has_wide_keys && !suits_wide_keys)) return best;
  best.summers_per_plane = (1 << best.place_bits) / kRun;
  const Int3 span = job.nodes.span();
  // A strip starts up to three voxels into a quad, and goes on as far as its last template and dx reach.
  best.strip_quads = Divisor(divide_up(3 + span.x + width - 1 + kMostSummers - 1, 4));
  best.tile_quads = (kColumns + 1 - width) / 4;
  best.tiles_in_band = divide_up(int(best.strip_quads.value) * divide_up(span.y, kRows), best.tile_quads);
  best.tile_slices = divide_up(span.z, divide_up(span.z, kMostSlices));

  const Int3 runs = divide_up(job.windows.search, Int3{1, kRun, 1});
  const auto order = [](const Plan& plan) {
    return std::tuple(count(plan.groups), -plan.buffers, plan.summer_count());
  };
  for (int down = 1; down <= kMostSummers; ++down) {
    for (int across = 1; across * down <= kMostSummers; ++across) {
      Plan plan = best;
      plan.summers = {across, down, 1};
      plan.groups = divide_up(runs, plan.summers);
      plan.planes = divide_up(plan.summer_count(), plan.summers_per_plane);
      plan.buffers = 2;
      if (shared_bytes(plan) > launcher.most_shared_bytes()) plan.buffers = 1;
      const bool fits = shared_bytes(plan) <= launcher.most_shared_bytes();
      if (fits && (best.summer_count() == 0 || order(plan) < order(best))) best = plan;
    }
  }
  return best;
}

}  // namespace
}  // namespace sliding

bool suits_sliding_kernel(const Launcher& launcher, const SearchJob& job) {
  return sliding::make_plan(launcher, job, {}).summer_count() > 0;
}

void sliding_search(Launcher& launcher, const SearchJob& job, TexturePair textures) {
  const sliding::Plan plan = sliding::make_plan(launcher, job, textures);
  const std::int64_t tiles = std::int64_t{plan.tiles_in_band} * divide_up(job.nodes.span().z, plan.tile_slices);
  launcher.launch(
      sliding::kernel_for(plan), plan,
      {tiles * count(plan.groups), 32 * (plan.summer_count() + sliding::kFeeders), sliding::shared_bytes(plan),
       shape_signature(job.windows.patch, plan.summers, plan.tile_slices), &job.progress});
}

}  // namespace volmatch::cuda
