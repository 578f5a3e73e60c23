// The dense search, at a cost that hardly depends on the template. sliding_plan.cuh says how it works.
#include <array>
#include <bit>

#include "cuda/search/sliding_feeder.cuh"
#include "cuda/search/sliding_summer.cuh"

namespace volmatch::cuda {
namespace sliding {
namespace {

template <class Cost, int KeyWords, int Side>
__global__ void __launch_bounds__(kThreads, 1)
    sliding_kernel(const __grid_constant__ Plan plan, std::int64_t first_block) {
  extern __shared__ Shared shared[];
  const Tile tile(plan, first_block + blockIdx.x);
  if (const int index = threadIdx.x; index < kSummers * kRun) {
    const View<const std::uint32_t> ranks{plan.job.ranks, plan.job.windows.search};
    const Int3 candidate =
        tile.first_candidate + plan.candidate_of(tile.first_run + index / kRun) + Int3{0, index % kRun, 0};
    shared->ranks[index] = index < tile.summers * kRun && ranks.contains(candidate) ? ranks(candidate) : kNoRank;
  }
  __syncthreads();
  if (const int warp = uniform(threadIdx.x / 32); warp < kSummers) {
    Summer<Cost, KeyWords, Side>(plan, tile, *shared, warp).run();
  } else {
    Feeder<KeyWords>(plan, tile, *shared).run();
  }
}

/// The usual templates save 5% with code of their own.
auto kernel_for(const Plan& plan, std::uint64_t largest_cost) {
  constexpr std::array kSquare{sliding_kernel<unsigned, 1, 3>, sliding_kernel<unsigned, 1, 5>,
                               sliding_kernel<unsigned, 1, 7>, sliding_kernel<unsigned, 1, 9>};
  const Int3 patch = plan.job.windows.patch;
  if (largest_cost >> 32 != 0) return sliding_kernel<SearchKey, 2, 0>;
  if (plan.has_wide_keys) return sliding_kernel<unsigned, 2, 0>;
  const bool is_usual = patch.x == patch.y && patch.x % 2 == 1 && patch.x >= 3 && patch.x <= 9;
  return is_usual ? kSquare[patch.x / 2 - 1] : sliding_kernel<unsigned, 1, 0>;
}

int planes_bytes(const Plan& plan) {
  return plan.planes * int(plan.has_wide_keys ? sizeof(KeyPlane<2>) : sizeof(KeyPlane<1>));
}
std::size_t shared_bytes(const Plan& plan) {
  return sizeof(Shared) + plan.planes_offset + 2 * plan.planes_stride + planes_bytes(plan);
}

/// Completes a plan that has its box and summers. Returns whether it fits.
bool lay_out_buffers(Plan& plan, std::size_t most_bytes) {
  // After so many groups they start at the same places again.
  const int groups = lesser(plan.groups_in_box(), plan.runs().x * plan.runs().y);
  for (int group = 0; group < groups; ++group)
    plan.moving_rows = greater(plan.moving_rows, plan.rows_of_group(group * plan.summers));
  plan.planes = divide_up(plan.summers, plan.summers_per_plane);
  const int rows_bytes = (plan.fixed_rows() + plan.moving_rows) * int(sizeof(Row));
  for (const bool is_staggered : {true, false}) {
    plan.is_staggered = is_staggered;
    plan.rows_stride = is_staggered ? rows_bytes : 0;
    plan.planes_stride = is_staggered ? planes_bytes(plan) : 0;
    plan.planes_offset = plan.rows_stride + rows_bytes;
    if (shared_bytes(plan) <= most_bytes) return true;
  }
  return false;
}

/// Into how many parts so many tiles are best cut, if they are too few for a wave of blocks.
int choose_parts(const Plan& plan, int tiles, int multiprocessors) {
  // A part starts with an empty template, and setting up takes as long as about two slices.
  constexpr int kSetUpSlices = 2, kMostParts = 16;
  const auto time = [&](int parts) {
    return divide_up(tiles * plan.groups() * parts, multiprocessors) *
           (divide_up(plan.tile_slices, parts) + plan.job.windows.patch.z - 1 + kSetUpSlices);
  };
  int best = 1;
  for (int parts = 2; parts <= kMostParts; ++parts) {
    if (time(parts) < time(best)) best = parts;
  }
  return best;
}

/// The fastest plan that fits shared memory. It has no summers if there is none.
Plan make_plan(const Launcher& launcher, const SearchJob& job, TexturePair textures) {
  constexpr int kMostSlices = 96;
  // Wider templates would leave a tile less than two quads.
  constexpr int kMostWidth = kColumns - 7;
  Plan common{KernelJob(job, textures)};
  const auto [patch, search] = job.windows;
  const int spare_bits = std::countl_zero(job.largest_cost() + 1) - 32 - (search.y < kRun ? 1 : 0);
  common.has_wide_keys = spare_bits < int(std::bit_width(unsigned(kRun - 1)));
  common.place_bits = common.has_wide_keys ? kWidePlaceBits : lesser(spare_bits, kWidePlaceBits);
  // A lane's four columns are summed in 32 bits either way.
  const bool suits_wide_keys = lesser(patch.x, patch.y) >= kLong && job.largest_cost() / patch.x < 1U << 30;
  if (patch.x > kMostWidth || (common.has_wide_keys && !suits_wide_keys)) return common;
  common.summers_per_plane = (1 << common.place_bits) / kRun;
  const Int3 span = job.nodes.span();
  const int across = divide_up(search.x, divide_up(search.x, kMostAcross));
  // A strip starts somewhere in a quad, and goes on as far as its last template and dx reach.
  const int first_x = job.nodes.first.x + job.windows.patch_first().x;
  const int moving_start = across < search.x ? 3 : (first_x + job.windows.search_first().x) & 3;
  const int slack = greater(first_x & 3, moving_start + across - 1);
  common.strip_quads = Divisor(divide_up(span.x + patch.x - 1 + slack, 4));
  common.tile_quads = (kColumns + 1 - patch.x) / 4;
  common.tiles_in_band = divide_up(int(common.strip_quads.value) * divide_up(span.y, kRows), common.tile_quads);
  common.tile_slices = divide_up(span.z, divide_up(span.z, kMostSlices));

  const auto time = [](const Plan& plan) { return plan.groups() * (plan.is_staggered ? 3 : 4); };
  // Smaller boxes need fewer rows in shared memory.
  const int down = greater(search.y, kRun);
  Plan best = common;
  for (const Int3 box : {Int3{across, kRun, 1}, Int3{across, down, 1}, Int3{across, down, search.z}}) {
    for (int summers = 1; summers <= kSummers; ++summers) {
      Plan plan = common;
      plan.box = box;
      plan.summers = summers;
      const bool fits = lay_out_buffers(plan, launcher.most_shared_bytes());
      if (fits && (best.summers == 0 || time(plan) < time(best))) best = plan;
    }
  }
  return best;
}

}  // namespace
}  // namespace sliding

bool suits_sliding_kernel(const Launcher& launcher, const SearchJob& job) {
  return sliding::make_plan(launcher, job, {}).summers > 0;
}

void sliding_search(Launcher& launcher, const SearchJob& job, TexturePair textures) {
  sliding::Plan plan = sliding::make_plan(launcher, job, textures);
  const int multiprocessors = launcher.multiprocessors();
  const auto launch = [&](int first_tile, int tiles, int parts, const Progress* progress) {
    plan.first_tile = first_tile;
    plan.parts = parts;
    const double work = shape_signature(job.windows.patch, {plan.summers, plan.moving_rows, plan.planes},
                                        divide_up(plan.tile_slices, parts));
    cuda::launch(
        launcher, sliding::kernel_for(plan, job.largest_cost()), plan,
        {std::int64_t{tiles} * parts * plan.groups(), sliding::kThreads, sliding::shared_bytes(plan), work, progress});
  };
  // The tiles that do not fill a wave go by themselves, so that their short blocks do not mislead the launcher.
  const int tiles = plan.tiles_in_band * divide_up(job.nodes.span().z, plan.tile_slices);
  const int rest = divide_up(int(std::int64_t{tiles} * plan.groups() % multiprocessors), plan.groups());
  const int parts = sliding::choose_parts(plan, rest, multiprocessors), whole = parts > 1 ? tiles - rest : tiles;
  if (whole < tiles) launch(whole, rest, parts, whole > 0 ? nullptr : &job.progress);
  if (whole > 0) launch(0, whole, 1, &job.progress);
}

}  // namespace volmatch::cuda
