// Searches tiles that fit the cache, one candidate at a time, with running sums along z and y.
#include <limits>

#include "core/compute/cpu/kernels.h"
#include "core/compute/cpu/search_support.h"
#include "core/geometry/tiling.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compute/cpu/sliding_search.cpp"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volmatch::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Sum is a signed type that holds the largest cost.
template <class Sum>
class TileSearch {
 public:
  TileSearch(const SearchJob& job, const Box& tile)
      : job_(job),
        tile_(tile),
        nodes_{job.nodes.voxel(tile.first), tile.size, job.nodes.step},
        patch_(job.windows.patch),
        summed_(nodes_.span() + patch_ - 1),
        pitch_(divide_up(summed_.x, 16) * 16),
        plane_(pitch_ * tile.size.y) {
    const Int3 corner = nodes_.first + job.windows.patch_first();
    fixed_.load(View<const std::uint16_t>{job.fixed, job.size}, corner, summed_);
    moving_.load(View<const std::uint16_t>{job.moving, job.size}, corner + job.windows.search_first(),
                 summed_ + job.windows.search - 1);
    std::fill_n(best_costs_.get(), plane_ * tile.size.z, std::numeric_limits<Sum>::max());
  }

  /// Candidates come in order of rank, so that only a lower cost replaces an earlier one.
  void try_candidate(Int3 candidate, Sum rank) {
    std::fill_n(z_sums_.get(), pitch_ * summed_.y, 0);
    for (int z = 0; z < summed_.z; ++z) {
      z < patch_.z ? advance_z<false>(candidate, z) : advance_z<true>(candidate, z);
      const int top = z - patch_.z + 1;
      if (top < 0 || top % nodes_.step != 0) continue;
      sum_along_y();
      sum_along_x_and_keep_best(top / nodes_.step, rank);
    }
  }

  void store() const {
    for (int row = 0; row < tile_.size.y * tile_.size.z; ++row) {
      SearchKey* keys =
          job_.keys + offset_of(tile_.first + Int3{0, row % tile_.size.y, row / tile_.size.y}, job_.nodes.size);
      for (int x = 0, at = row * pitch_; x < tile_.size.x; ++x, at += nodes_.step) {
        keys[x] = make_key(best_costs_[at], best_ranks_[at]);
      }
    }
  }

 private:
  using Tag = hn::CappedTag<Sum, 16>;
  using Buffer = hwy::AlignedFreeUniquePtr<Sum[]>;

  static Buffer zeros(std::int64_t size) {
    Buffer buffer = hwy::AllocateAligned<Sum>(size);
    if (!buffer) throw std::bad_alloc();
    std::fill_n(buffer.get(), size, 0);
    return buffer;
  }

  static HWY_INLINE hn::Vec<Tag> difference(const std::uint16_t* fixed, const std::uint16_t* moving) {
    const hn::Rebind<std::uint16_t, Tag> narrow;
    const auto a = hn::LoadU(narrow, fixed);
    const auto b = hn::LoadU(narrow, moving);
    const auto wide =
        hn::PromoteTo(hn::Rebind<std::int32_t, Tag>(), hn::Or(hn::SaturatedSub(a, b), hn::SaturatedSub(b, a)));
    if constexpr (sizeof(Sum) == 4) {
      return wide;
    } else {
      return hn::PromoteTo(Tag(), wide);
    }
  }

  template <bool DropsSlice>
  void advance_z(Int3 candidate, int z) {
    const int lanes = int(hn::Lanes(Tag()));
    const int width = summed_.x;
    const int old_z = DropsSlice ? z - patch_.z : z;
    for (int y = 0; y < summed_.y; ++y) {
      const std::uint16_t* fixed = fixed_.at({0, y, z});
      const std::uint16_t* moving = moving_.at(Int3{0, y, z} + candidate);
      const std::uint16_t* old_fixed = fixed_.at({0, y, old_z});
      const std::uint16_t* old_moving = moving_.at(Int3{0, y, old_z} + candidate);
      Sum* sums = &z_sums_[y * pitch_];
      for (int x = 0; x < width; x += lanes) {
        auto sum = hn::Add(hn::Load(Tag(), sums + x), difference(fixed + x, moving + x));
        if constexpr (DropsSlice) sum = hn::Sub(sum, difference(old_fixed + x, old_moving + x));
        hn::Store(sum, Tag(), sums + x);
      }
    }
  }

  void sum_along_y() {
    const std::ptrdiff_t pitch = pitch_;
    const int window = patch_.y, step = nodes_.step, rows = tile_.size.y;
    for (int x = 0; x < summed_.x; x += int(hn::Lanes(Tag()))) {
      const Sum* leaving = &z_sums_[x];
      const Sum* entering = leaving;
      Sum* out = &x_sums_[x];
      auto sum = hn::Zero(Tag());
      for (int y = 0; y < window; ++y, entering += pitch) sum = hn::Add(sum, hn::Load(Tag(), entering));
      hn::Store(sum, Tag(), out);
      for (int row = 1; row < rows; ++row) {
        for (int y = 0; y < step; ++y, entering += pitch, leaving += pitch) {
          sum = hn::Add(sum, hn::Sub(hn::Load(Tag(), entering), hn::Load(Tag(), leaving)));
        }
        hn::Store(sum, Tag(), out += pitch);
      }
    }
  }

  // A window is a few runs of 1, 3, 9, ... columns, and each length of run is three of the last.
  void sum_along_x_and_keep_best(int slice, Sum rank) {
    const int lanes = int(hn::Lanes(Tag()));
    const int plane = plane_;
    const Sum* terms[16];
    int term_count = 0;
    Sum* runs = x_sums_.get();
    for (int left = patch_.x, run = 1, covered = 0; left > 0; left /= 3, run *= 3) {
      const bool last = left <= 5;
      for (int term = 0; term < (last ? left : left % 3); ++term, covered += run) terms[term_count++] = runs + covered;
      if (last) break;
      Sum* longer = runs + plane + padding();
      for (int at = 0; at < plane; at += lanes) {
        const auto two = hn::Add(hn::Load(Tag(), runs + at), hn::LoadU(Tag(), runs + at + run));
        hn::Store(hn::Add(two, hn::LoadU(Tag(), runs + at + run + run)), Tag(), longer + at);
      }
      runs = longer;
    }
    Sum* costs = &best_costs_[slice * plane];
    Sum* ranks = &best_ranks_[slice * plane];
    const int width = nodes_.span().x, pitch = pitch_;
    for (int row = 0; row < plane; row += pitch) {
      for (int at = row; at < row + width; at += lanes) {
        auto cost = hn::LoadU(Tag(), terms[0] + at);
        for (int term = 1; term < term_count; ++term) cost = hn::Add(cost, hn::LoadU(Tag(), terms[term] + at));
        const auto best = hn::Load(Tag(), costs + at);
        const auto better = hn::Lt(cost, best);
        hn::Store(hn::IfThenElse(better, cost, best), Tag(), costs + at);
        hn::Store(hn::IfThenElse(better, hn::Set(Tag(), rank), hn::Load(Tag(), ranks + at)), Tag(), ranks + at);
      }
    }
  }

  int padding() const { return pitch_ + kSlack; }

  static constexpr int kRunLengths = 6;  // 1 to 243, for windows of up to 1023.
  const SearchJob& job_;
  Box tile_;
  Nodes nodes_;
  Int3 patch_;
  Int3 summed_;  ///< The size of the box that the tile's templates cover.
  int pitch_;
  int plane_;
  Window<std::uint16_t> fixed_;
  Window<std::uint16_t> moving_;
  Buffer z_sums_ = zeros(std::int64_t{pitch_} * summed_.y);
  Buffer x_sums_ = zeros(std::int64_t{kRunLengths} * (plane_ + padding()));
  Buffer best_costs_ = zeros(std::int64_t{plane_} * tile_.size.z);
  Buffer best_ranks_ = zeros(std::int64_t{plane_} * tile_.size.z);
};

template <class Sum>
void search_tile_with(const SearchJob& job, const Box& tile, const std::vector<Int3>& by_rank) {
  TileSearch<Sum> search(job, tile);
  for (std::size_t rank = 0; rank < by_rank.size(); ++rank) search.try_candidate(by_rank[rank], Sum(rank));
  search.store();
}

void search_tile(const SearchJob& job, const Box& tile, const std::vector<Int3>& by_rank) {
  if (job.largest_cost() < std::numeric_limits<std::int32_t>::max()) {
    search_tile_with<std::int32_t>(job, tile, by_rank);
  } else {
    search_tile_with<std::int64_t>(job, tile, by_rank);
  }
}

}  // namespace volmatch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volmatch::cpu {

HWY_EXPORT(search_tile);

void sliding_search(const SearchJob& job) {
  const auto [patch, search] = job.windows;
  std::vector<Int3> by_rank(count(search));
  for (std::int64_t index = 0; index < count(search); ++index) by_rank[job.ranks[index]] = voxel_at(index, search);
  // A tile's sums should stay in the first cache and its best costs in the second, but not be mostly margin.
  const Int3 voxels = greater(Int3{128, 24, 12}, lesser(patch * 2, Int3::all(128)));
  const Int3 parts = divide_up(job.nodes.size, divide_up(voxels, Int3::all(job.nodes.step)));
  const std::vector<Box> tiles = split_into_tiles(job.nodes.size, divide_up(job.nodes.size, parts));
  for_each_with_progress(std::ssize(tiles), job.progress, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t tile = first; tile < end; ++tile) HWY_DYNAMIC_DISPATCH(search_tile)(job, tiles[tile], by_rank);
  });
}

}  // namespace volmatch::cpu
#endif
