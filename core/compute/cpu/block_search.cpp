// Searches each node by itself. A vector holds neighbouring candidates along x.
#include "core/compute/cpu/kernels.h"
#include "core/compute/cpu/search_support.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compute/cpu/block_search.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volmatch::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Sets `costs` for the candidates from `first` along x, as many as it returns.
int sum_candidates(const Window<std::int32_t>& fixed, const Window<std::int32_t>& moving, Int3 patch, Int3 first,
                   std::uint64_t* costs) {
  const hn::CappedTag<std::int32_t, 16> tag;
  const int lanes = int(hn::Lanes(tag));
  std::fill_n(costs, lanes, 0);
  // So many rows cannot overflow 31 bits.
  const int rows_at_once = 32767 / patch.x;
  for (int row = 0; row < patch.y * patch.z;) {
    auto sum = hn::Zero(tag);
    const int end = lesser(row + rows_at_once, patch.y * patch.z);
    for (Int3 at{0, row % patch.y, row / patch.y}; row < end; ++row) {
      const std::int32_t* f = fixed.at(at);
      const std::int32_t* m = moving.at(at + first);
      for (int x = 0; x < patch.x; ++x) sum = hn::Add(sum, hn::Abs(hn::Sub(hn::Set(tag, f[x]), hn::LoadU(tag, m + x))));
      if (++at.y == patch.y) at = {0, 0, at.z + 1};
    }
    std::int32_t sums[16];
    hn::StoreU(sum, tag, sums);
    for (int lane = 0; lane < lanes; ++lane) costs[lane] += sums[lane];
  }
  return lanes;
}

int sum_candidates(const Window<ByteVoxel>& fixed, const Window<ByteVoxel>& moving, Int3 patch, Int3 first,
                   std::uint64_t* costs) {
#if HWY_TARGET == HWY_SCALAR
  costs[0] = 0;
  for (int row = 0; row < patch.y * patch.z; ++row) {
    const Int3 at{0, row % patch.y, row / patch.y};
    const auto* f = reinterpret_cast<const std::uint8_t*>(fixed.at(at));
    const auto* m = reinterpret_cast<const std::uint8_t*>(moving.at(at + first));
    int sum = 0;
    for (int byte = 0; byte < 16 * patch.x; ++byte) sum += std::abs(f[byte] - m[byte]);
    costs[0] += sum;
  }
  return 1;
#else
  const hn::CappedTag<std::uint8_t, 64> bytes;
  const hn::Repartition<std::uint64_t, decltype(bytes)> halves;
  auto sum = hn::Zero(halves);
  for (int z = 0; z < patch.z; ++z) {
    for (int y = 0; y < patch.y; ++y) {
      const ByteVoxel* f = fixed.at({0, y, z});
      const ByteVoxel* m = moving.at(Int3{0, y, z} + first);
      for (int x = 0; x < patch.x; ++x) {
        const auto a = hn::LoadDup128(bytes, reinterpret_cast<const std::uint8_t*>(f + x));
        const auto b = hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(m + x));
        sum = hn::Add(sum, hn::SumsOf8(hn::Or(hn::SaturatedSub(a, b), hn::SaturatedSub(b, a))));
      }
    }
  }
  std::uint64_t sums[8];
  hn::StoreU(sum, halves, sums);
  const std::size_t candidates = hn::Lanes(halves) / 2;
  for (std::size_t lane = 0; lane < candidates; ++lane) costs[lane] = sums[2 * lane] + sums[2 * lane + 1];
  return int(candidates);
#endif
}

template <class Staged, class Source>
void search_nodes_of(const SearchJob& job, const Source* fixed_data, const Source* moving_data, std::int64_t first,
                     std::int64_t end) {
  const auto [patch, search] = job.windows;
  Window<Staged> fixed;
  Window<Staged> moving;
  for (std::int64_t node = first; node < end; ++node) {
    const Int3 corner = job.nodes.voxel(voxel_at(node, job.nodes.size)) + job.windows.patch_first();
    fixed.load(View<const Source>{fixed_data, job.size}, corner, patch);
    moving.load(View<const Source>{moving_data, job.size}, corner + job.windows.search_first(), patch + search - 1);
    SearchKey best = kNoKey;
    for (int row = 0; row < search.y * search.z; ++row) {
      for (Int3 candidate{0, row % search.y, row / search.y}; candidate.x < search.x;) {
        std::uint64_t costs[16] = {};
        const int done = lesser(sum_candidates(fixed, moving, patch, candidate, costs), search.x - candidate.x);
        const std::uint32_t* ranks = job.ranks + offset_of(candidate, search);
        for (int lane = 0; lane < done; ++lane) best = lesser(best, make_key(costs[lane], ranks[lane]));
        candidate.x += done;
      }
    }
    job.keys[node] = best;
  }
}

void search_nodes(const SearchJob& job, std::int64_t first, std::int64_t end) {
  if (job.fixed != nullptr) {
    search_nodes_of<std::int32_t>(job, job.fixed, job.moving, first, end);
  } else {
    search_nodes_of<ByteVoxel>(job, job.fixed_bytes, job.moving_bytes, first, end);
  }
}

}  // namespace volmatch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volmatch::cpu {

HWY_EXPORT(search_nodes);

void block_search(const SearchJob& job) {
  for_each_with_progress(count(job.nodes.size), job.progress, [&](std::int64_t first, std::int64_t end) {
    HWY_DYNAMIC_DISPATCH(search_nodes)(job, first, end);
  });
}

}  // namespace volmatch::cpu
#endif
