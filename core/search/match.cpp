#include "core/search/match.h"

#include <fmt/format.h>

#include "core/available_memory.h"
#include "core/compute/image.h"
#include "core/errors.h"
#include "core/geometry/tiling.h"
#include "core/search/candidates.h"
#include "core/search/levels.h"
#include "core/search/search_stages.h"

namespace volmatch {
namespace {

/// Larger tiles gain no speed, and their buffers on the host would rival the result.
constexpr std::int64_t kMaxTileVoxels = 1 << 27;

/// The sliding kernel visits every voxel between the nodes; the block kernel visits each node's whole template.
SearchKernel choose_kernel(const MatchSettings& settings) {
  if (settings.kernel != SearchKernel::kAuto) return settings.kernel;
  constexpr double kSlidingCostOfVoxel = 4;
  const bool overlapping = double(count(settings.windows.patch)) > kSlidingCostOfVoxel * std::pow(settings.step, 3);
  return overlapping || settings.step == 1 ? SearchKernel::kSliding : SearchKernel::kBlock;
}

/// How far a node's windows reach. The sub-voxel fit looks one voxel further.
Int3 reach_of(const Windows& windows) { return windows.patch / 2 + windows.search / 2 + 1; }

PixelType cost_type(const Windows& windows) {
  return count(windows.patch) <= 65536 ? PixelType::kUint32 : PixelType::kFloat64;
}

Int3 voxels_for(Int3 nodes, const Grid& fixed, const MatchSettings& settings) {
  return lesser((nodes - 1) * settings.step + 1 + reach_of(settings.windows) * 2, fixed.size);
}

std::int64_t working_bytes(Int3 nodes, const Grid& fixed, const MatchSettings& settings) {
  // Both volumes as buffers and as textures, whose sides the driver rounds up.
  const Int3 voxels = voxels_for(nodes, fixed, settings);
  const std::int64_t volumes = 4 * count(voxels) + 4 * count(voxels + Int3{16, 0, 0});
  Int3 lines = (nodes - 1) * settings.step + settings.windows.patch;
  lines.z = nodes.z;
  const std::int64_t line_sums = choose_kernel(settings) == SearchKernel::kSliding ? 12 * count(lines) : 0;
  const std::int64_t fit = settings.subvoxel ? 60 * count(nodes) : 0;
  return volumes + 8 * count(nodes) + greater(line_sums, fit) + 16 * count(settings.windows.search);
}

class TileMatcher {
 public:
  TileMatcher(Executor& executor, const Volume& fixed, const Volume& moving, const MatchSettings& settings)
      : executor_(executor),
        fixed_(fixed),
        moving_(moving),
        settings_(settings),
        levels_(LevelMap::choose(fixed, moving)),
        candidates_(settings.windows.search),
        ranks_(Image<std::uint32_t>::uploaded(executor, candidates_.ranks)) {}

  void match(const Box& tile, MatchResult& result, const Progress& progress) {
    Nodes nodes{tile.first * settings_.step, tile.size, settings_.step};
    const Box voxels = Box{nodes.first, nodes.span()}.grown(reach_of(settings_.windows), fixed_.grid.size);
    nodes.first -= voxels.first;
    const Image<std::uint16_t> fixed = load(fixed_, voxels);
    const Image<std::uint16_t> moving = load(moving_, voxels);
    const Image<SearchKey> keys(executor_, tile.size);
    const SearchJob job{.size = voxels.size,
                        .fixed = fixed.data(),
                        .moving = moving.data(),
                        .largest_difference = levels_.highest_level,
                        .windows = settings_.windows,
                        .nodes = nodes,
                        .kernel = result.kernel,
                        .ranks = ranks_.data(),
                        .keys = keys.data(),
                        .progress = progress};
    executor_.search(job);
    const HostMemory offsets = settings_.subvoxel ? to_host(subvoxel_offsets(job)) : HostMemory();
    store(tile, to_host(keys), offsets, result);
  }

 private:
  template <class T>
  static HostMemory to_host(const Image<T>& image) {
    HostMemory host(image.values() * sizeof(T));
    image.download_to(reinterpret_cast<T*>(host.data()));
    return host;
  }

  Image<std::uint16_t> load(const Volume& volume, const Box& box) const {
    Volume host(fixed_.grid.cropped(box), PixelType::kUint16);
    levels_.apply(volume, fixed_.grid, box, host.as<std::uint16_t>().data());
    return Image<std::uint16_t>::uploaded(executor_, host.as<std::uint16_t>().data(), box.size);
  }

  Image<Float3> subvoxel_offsets(const SearchJob& job) const {
    const Int3 patch = job.windows.patch;
    const View<const SearchKey> keys{job.keys, job.nodes.size};
    const auto by_rank = Image<Int3>::uploaded(executor_, candidates_.by_rank);
    const auto costs = Image<std::uint64_t>::zeros(executor_, keys.size, 6);
    // A few rows at a time keep one thread's work short, whatever the template.
    const int rows = divide_up(512, patch.x);
    for (int row = 0; row < patch.y * patch.z; row += rows) {
      const int end = lesser(row + rows, patch.y * patch.z);
      executor_.run(keys.size,
                    AddNeighbourCosts{{job.fixed, job.size},
                                      {job.moving, job.size},
                                      job.windows,
                                      job.nodes,
                                      keys,
                                      by_rank.data(),
                                      row,
                                      end,
                                      costs},
                    (end - row) * patch.x);
    }
    Image<Float3> offsets(executor_, keys.size);
    executor_.run(keys.size, FitSubvoxel{keys, costs, job.windows.search, offsets});
    return offsets;
  }

  void store(const Box& tile, const HostMemory& key_memory, const HostMemory& offset_memory,
             MatchResult& result) const {
    const auto* keys = reinterpret_cast<const SearchKey*>(key_memory.data());
    const auto* offsets = reinterpret_cast<const Float3*>(offset_memory.data());
    const Mat3<double> axes = fixed_.grid.physical_from_index.linear;
    for_each_row(tile.size, [&](Int3 row) {
      const std::int64_t in = offset_of(row, tile.size);
      const std::int64_t out = offset_of(tile.first + row, result.field.grid.size);
      Float3* field = result.field.as<Float3>().data() + out;
      for (int x = 0; x < tile.size.x; ++x) {
        Double3 voxels = candidates_.by_rank[rank_of(keys[in + x])].as<double>();
        if (offsets != nullptr) voxels += offsets[in + x].as<double>();
        field[x] = (axes * voxels + 0.0).as<float>();  // Adding zero turns -0 into 0.
      }
      if (!result.cost) return;
      visit_type(result.cost->type, [&]<class T>(T) {
        for (int x = 0; x < tile.size.x; ++x) result.cost->as<T>()[out + x] = T(cost_of(keys[in + x]));
      });
    });
  }

  Executor& executor_;
  const Volume& fixed_;
  const Volume& moving_;
  const MatchSettings& settings_;
  LevelMap levels_;
  Candidates candidates_;
  Image<std::uint32_t> ranks_;
};

}  // namespace

void check_window(Int3 window, const std::string& name) {
  if (least(window) >= 1 && greatest(window) <= kMaxWindowSide && count(window) <= kMaxWindowVoxels) return;
  throw UsageError(fmt::format("{} {},{},{}: each size must be from 1 to {}, and their product at most {}", name,
                               window.x, window.y, window.z, kMaxWindowSide, kMaxWindowVoxels));
}

std::int64_t match_result_bytes(const Grid& fixed, const MatchSettings& settings) {
  return fixed.every(settings.step).voxels() * (12 + (settings.with_cost ? size_of(cost_type(settings.windows)) : 0));
}

MemoryPlan plan_match(const Executor& executor, const Grid& fixed, const MatchSettings& settings) {
  const Int3 nodes = fixed.every(settings.step).size;
  const std::int64_t limit = settings.memory_limit.value_or(executor.usable_memory());
  const Int3 tile = choose_tile(nodes, 1, [&](Int3 size) {
    const Int3 voxels = voxels_for(size, fixed, settings);
    const bool small = count(voxels) <= kMaxTileVoxels || count(size) == 1;
    return small && greatest(voxels) <= kMaxSearchSide && working_bytes(size, fixed, settings) <= limit;
  });
  if (count(tile) == 0) {
    throw DeviceError(
        fmt::format("too little memory on {}: these windows need {}, and {} may be used; raise ", executor.id(),
                    format_bytes(working_bytes(Int3::all(1), fixed, settings)), format_bytes(limit)),
        Setting::kMemoryLimit, " or use smaller windows");
  }
  const std::int64_t buffers =
      2 * count(voxels_for(tile, fixed, settings)) + (settings.subvoxel ? 20 : 8) * count(tile);
  return {working_bytes(tile, fixed, settings), match_result_bytes(fixed, settings) + buffers, tile,
          count(divide_up(nodes, tile))};
}

MatchResult match(Executor& executor, const Volume& fixed, const Volume& moving, const MatchSettings& settings,
                  const Progress& progress) {
  const Grid grid = fixed.grid.every(settings.step);
  const std::vector<Box> tiles = split_into_tiles(grid.size, plan_match(executor, fixed.grid, settings).tile);
  MatchResult result{Volume::field(grid), std::nullopt, choose_kernel(settings)};
  if (settings.with_cost) result.cost.emplace(grid, cost_type(settings.windows));
  TileMatcher matcher(executor, fixed, moving, settings);
  for (std::size_t index = 0; index < tiles.size(); ++index) {
    matcher.match(tiles[index], result, progress.step(index, tiles.size()));
  }
  return result;
}

}  // namespace volmatch
