#include "core/fields/strain_jumps.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <utility>

#include "core/fields/sampling.h"
#include "core/fields/strain_stages.h"
#include "core/fields/workspace.h"
#include "core/geometry/tiling.h"

namespace volmatch {
namespace {

/// Connected crests. A jump is a surface, and noise makes only patches.
constexpr int kLeastSurface = 100;
/// In voxels along the jump: how far a crest's ramp reaches, and how far it is followed where no crest can be told.
constexpr float kOwnReach = 3, kLongestGap = 12;
/// A ramp ends where its slope has fallen to this share of the crest's, or into the scatter.
constexpr float kFoot = 0.005F;

class VoxelSet {
 public:
  explicit VoxelSet(Int3 size) : size_(size), members_(count(size)) {}

  bool has(Int3 at) const { return least(at) >= 0 && least(size_ - at) > 0 && members_[offset_of(at, size_)]; }
  void set(Int3 at, bool is_member) { members_[offset_of(at, size_)] = is_member; }

 private:
  Int3 size_;
  std::vector<bool> members_;
};

/// Removes `start` from the set, and all that hangs on it by faces, edges or corners.
std::vector<Int3> take_connected(VoxelSet& set, Int3 start) {
  std::vector<Int3> taken;
  const auto take = [&](Int3 at) {
    if (set.has(at)) set.set(taken.emplace_back(at), false);
  };
  take(start);
  for (std::size_t next = 0; next < taken.size(); ++next) {
    for (int index = 0; index < 27; ++index) take(taken[next] + voxel_at(index, Int3::all(3)) - 1);
  }
  return taken;
}

std::vector<Crest> find_crests(const CrestFinder& finder, Int3 size) {
  std::vector<std::vector<Crest>> rows(std::int64_t{size.y} * size.z);
  for_each_row(size, [&](Int3 at) {
    std::vector<Crest>& row = rows[offset_of(at, size) / size.x];
    for (Crest crest{}; at.x < size.x; ++at.x) {
      if (finder.find_crest(at, crest)) row.push_back(crest);
    }
  });
  std::vector<Crest> crests;
  VoxelSet places(size);
  for (std::vector<Crest>& row : rows) {
    for (const Crest& crest : std::exchange(row, {})) places.set(crests.emplace_back(crest).at, true);
  }
  VoxelSet kept(size);
  for (const Crest& crest : crests) {
    const std::vector<Int3> surface = take_connected(places, crest.at);
    for (const Int3 at : surface) kept.set(at, std::ssize(surface) >= kLeastSurface);
  }
  std::erase_if(crests, [&](const Crest& crest) { return !kept.has(crest.at); });
  return crests;
}

/// Grows from the crests, nearest voxels first.
class Ramps {
 public:
  Ramps(const CrestFinder& finder, Int3 size, const std::vector<Crest>& crests)
      : finder_(finder), size_(size), is_ramp_(size) {
    for (const Crest& crest : crests) add(crest.at, crest);
    for (; !front_.empty(); front_.pop_front()) {
      const auto [from, crest] = front_.front();
      for (int face = 0; face < 6; ++face) {
        const Int3 at = from + face_step(face);
        if (is_beside(at, from) && (!is_beside(at + face_step(face), from) || is_on_ramp(at, *crest))) add(at, *crest);
      }
    }
  }

  /// Peels the ramps from both sides, a layer at a time. What has no side in its region is left out.
  std::vector<RampVoxel> peel() {
    std::vector<RampVoxel> peeled;
    const auto take = [&](Int3 at, std::int64_t beside) { peeled.push_back({offset_of(at, size_), beside}); };
    for (const Int3 at : voxels_) {
      int face = 0;
      while (face < 6 && !is_beside(at + face_step(face), at)) ++face;
      if (face < 6) take(at, offset_of(at + face_step(face), size_));
    }
    for (const RampVoxel& outer : peeled) is_ramp_.set(voxel_at(outer.voxel, size_), false);
    for (std::size_t next = 0; next < peeled.size(); ++next) {
      const Int3 from = voxel_at(peeled[next].voxel, size_);
      for (int face = 0; face < 6; ++face) {
        const Int3 at = from + face_step(face);
        if (!is_ramp_.has(at) || finder_.region(at) != finder_.region(from)) continue;
        is_ramp_.set(at, false);
        take(at, peeled[next].beside);
      }
    }
    return peeled;
  }

 private:
  void add(Int3 at, const Crest& crest) {
    is_ramp_.set(at, true);
    voxels_.push_back(at);
    front_.emplace_back(at, &crest);
  }

  /// Whether `at` is in the region of `ramp`, and on no ramp. A voxel needs one such neighbour along each axis.
  bool is_beside(Int3 at, Int3 ramp) const { return finder_.region(at) == finder_.region(ramp) && !is_ramp_.has(at); }

  bool is_on_ramp(Int3 at, const Crest& crest) const {
    const Float3 way = (at - crest.at).as<float>();
    const float across = dot(way, crest.normal), along = length(way - crest.normal * across);
    if (std::abs(across) > kFlankDistance || along > kLongestGap) return false;
    const float excess = crest.excess(finder_.slope(at));
    if (!(excess > kFoot * crest.height + 2 * crest.scatter)) return false;
    // No crest is found near a face, nor where two jumps meet.
    return along <= kOwnReach || excess > crest.height / 2 || !finder_.has_flanks(at, crest.normal);
  }

  const CrestFinder& finder_;
  Int3 size_;
  VoxelSet is_ramp_;
  std::vector<Int3> voxels_;
  std::deque<std::pair<Int3, const Crest*>> front_;
};

}  // namespace

std::vector<RampVoxel> find_jumps(const Volume& field, const Regions* regions) {
  const RegionVoxels numbers{regions != nullptr ? whole<std::uint16_t>(regions->numbers)
                                                : Window<const std::uint16_t>()};
  const CrestFinder finder(whole<Float3>(field), numbers, field.grid);
  const std::vector<Crest> crests = find_crests(finder, field.grid.size);
  return Ramps(finder, field.grid.size, crests).peel();
}

bool has_jumps(Executor& executor, const Volume& field, const Regions* regions) {
  const Int3 size = field.grid.size, word_size{MarkCrests::kWordBits, 1, 1};
  std::optional<StagedBox> numbers;
  if (regions != nullptr) numbers = StagedBox::uploaded(executor, regions->numbers, {{}, size});
  const CrestFinder finder(whole<Float3>(field),
                           {numbers ? numbers->window<const std::uint16_t>() : Window<const std::uint16_t>()},
                           field.grid);
  const Image<std::uint32_t> marks(executor, divide_up(size, word_size));
  executor.run(marks.size(), MarkCrests{finder, marks}, 4 * MarkCrests::kWordBits);

  const std::vector<std::uint32_t> words = marks.download();
  std::vector<Int3> crests;
  VoxelSet places(size);
  for (std::int64_t word = 0; word < std::ssize(words); ++word) {
    for (std::uint32_t bits = words[word]; bits != 0; bits &= bits - 1) {
      crests.push_back(voxel_at(word, marks.size()) * word_size + Int3{std::countr_zero(bits), 0, 0});
      places.set(crests.back(), true);
    }
  }
  return std::ranges::any_of(crests, [&](Int3 at) { return std::ssize(take_connected(places, at)) >= kLeastSurface; });
}

}  // namespace volmatch
