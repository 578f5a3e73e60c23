#include "core/registration/prepare/fine_mask.h"

#include <algorithm>

#include "core/registration/prepare/cluster.h"
#include "core/registration/prepare/probing.h"
#include "core/registration/prepare/sampling.h"

namespace volmatch {
namespace {

/// A window reaches about this many of the finest voxels to each side.
constexpr int kWindowReach = 4;
/// A gap is narrow if usable voxels lie within so many reaches on both sides.
constexpr int kGapReaches = 3;

/// A window's reach along each axis, in voxels.
Int3 window_reach(const Grid& grid) {
  const Double3 reach = Double3::all(kWindowReach * finest_spacing(grid)) / grid.spacing() + 0.5;
  return greater(lesser(reach, grid.size.as<double>()).as<int>(), Int3::all(1));
}

bool is_usable(double value) { return !std::isnan(value); }

}  // namespace

bool is_finely_masked(const Scan& scan) {
  constexpr int kStars = 512, kStarVoxels = 1 + 6 * kGapReaches;
  const Box box = scan.usable_box();
  const Int3 reach = window_reach(scan.source().grid());
  const int members = scan.cluster_size(16);
  std::vector<Int3> places;
  for (const Int3 centre : scattered_places(box, 0, kStars, members)) {
    places.push_back(centre);
    for (int arm = 0; arm < 6 * kGapReaches; ++arm) {
      const Int3 place = centre + face_step(arm / kGapReaches) * reach * (1 + arm % kGapReaches);
      places.push_back(lesser(greater(place, box.first), box.end() - 1));
    }
  }
  const std::vector<double> values = probe_scan(scan, ValueProbe{}, places, std::size_t(members) * kStarVoxels);
  int usable = 0, solid = 0, in_gaps = 0;
  for (auto star = values.begin(); star != values.end(); star += kStarVoxels) {
    bool is_solid = true, is_enclosed = false;
    for (std::ptrdiff_t axis = 0; axis < 3; ++axis) {
      const std::span before(star + 1 + 2 * axis * kGapReaches, kGapReaches), after(before.end(), kGapReaches);
      is_solid &= is_usable(before[0]) && is_usable(after[0]);
      is_enclosed |= std::ranges::any_of(before, is_usable) && std::ranges::any_of(after, is_usable);
    }
    usable += int(is_usable(*star));
    solid += int(is_usable(*star) && is_solid);
    in_gaps += int(!is_usable(*star) && is_enclosed);
  }
  // One small or thin structure has no solid part either, but its surroundings must stay out of the search.
  return 5 * solid < usable && 3 * in_gaps > usable;
}

Volume closed_mask(const Scan& scan) {
  // The samples reach a little past their cell, or a gap that just fills one would stay open.
  constexpr int kSide = 4, kSamples = kSide + 2, kInCell = kSamples * kSamples * kSamples;
  const Grid& grid = scan.source().grid();
  const Int3 reach = window_reach(grid), cell = reach * kSide;
  Volume mask(grid.scaled(cell.as<double>()), PixelType::kUint8);
  const Int3 cells = mask.grid.size;
  const std::int64_t in_layer = std::int64_t{cells.x} * cells.y;
  std::vector<Int3> places(in_layer * kInCell);
  for (std::int64_t first = 0; first < count(cells); first += in_layer) {
    for (std::int64_t index = 0; index < std::ssize(places); ++index) {
      const Int3 within = (voxel_at(index % kInCell, Int3::all(kSamples)) - 1) * reach + reach / 2;
      places[index] = lesser(greater(voxel_at(first + index / kInCell, cells) * cell + within, Int3{}), grid.size - 1);
    }
    const std::vector<double> values = probe_scan(scan, ValueProbe{}, places, std::size_t(cells.x) * kInCell);
    for (std::int64_t index = 0; index < in_layer; ++index)
      mask.as<std::uint8_t>()[first + index] =
          std::uint8_t(std::ranges::any_of(std::span(values).subspan(index * kInCell, kInCell), is_usable));
  }
  return mask;
}

}  // namespace volmatch
