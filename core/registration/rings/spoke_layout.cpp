#include "core/registration/rings/spoke_layout.h"

#include <algorithm>

#include "core/registration/rings/ring_profile.h"

namespace volmatch {
namespace {

constexpr int kSpokes = SpokeLayout::kSpokes;
/// Radii and heights without samples, past which the profile then is zero.
constexpr int kPadding = 3;

/// A power of two of directions, evenly around. By bisection, since sines differ between machines.
std::vector<Double3> full_turn(int least_directions) {
  std::vector<Double3> turn{{1, 0, 0}, {0, 1, 0}, {-1, 0, 0}, {0, -1, 0}};
  while (std::ssize(turn) < least_directions) {
    std::vector<Double3> finer;
    for (std::size_t spoke = 0; spoke < turn.size(); ++spoke) {
      const Double3 between = turn[spoke] + turn[(spoke + 1) % turn.size()];
      finer.insert(finer.end(), {turn[spoke], between / length(between)});
    }
    turn = std::move(finer);
  }
  return turn;
}

/// A box in the rings' frame.
struct Extent {
  Double3 low = Double3::all(1e9), high = -low;

  Extent with(const Box& voxels, const Affine& ring_from_voxel) const {
    Extent result = *this;
    for (int corner = 0; corner < 8; ++corner) {
      const Double3 place = ring_from_voxel(voxels.first.as<double>() + corner_index(voxels.size, corner));
      result = {lesser(result.low, place), greater(result.high, place)};
    }
    return result;
  }
  /// Its radii and heights, as x and z.
  Box rings() const {
    const Int3 first{int(radius_of(greater(greater(low, -high), Double3{}).as<float>())), 0,
                     int(std::floor(float(low.z)))};
    const Int3 end{int(radius_of(greater(high, -low).as<float>())) + 2, kSpokes, int(std::ceil(float(high.z))) + 1};
    return {first, end - first};
  }
  bool covers(Double3 place) const {
    return place.x >= low.x && place.x <= high.x && place.y >= low.y && place.y <= high.y;
  }
};

/// Every so many of `turn`, by a power of two, so that the spokes run straight from one radius to the next. Closer than
/// a voxel or two, they would tell the same.
std::vector<std::size_t> spokes_on_arc(const std::vector<Double3>& turn, int radius, const Extent& extent) {
  std::size_t stride = 1;
  while (turn.size() / stride > std::size_t(greater(kSpokes, 6 * radius))) stride *= 2;
  std::vector<std::size_t> spokes;
  for (std::size_t spoke = 0; spoke < turn.size(); spoke += stride) {
    if (extent.covers(turn[spoke] * double(radius))) spokes.push_back(spoke);
  }
  while (spokes.size() > kSpokes) {
    stride *= 2;
    std::erase_if(spokes, [&](std::size_t spoke) { return spoke % stride != 0; });
  }
  return spokes;
}

}  // namespace

SpokeLayout SpokeLayout::around(const Grid& grid, const Affine& ring_from_physical) {
  const Box rings = Extent().with({{}, grid.size}, ring_from_physical * grid.physical_from_index).rings();
  SpokeLayout layout{ring_from_physical, 0, {rings.end().x, kSpokes, rings.size.z}};
  for (const Double3 direction : full_turn(kSpokes))
    layout.directions.insert(layout.directions.end(), layout.size.x, direction.as<float>());
  return layout;
}

SpokeLayout SpokeLayout::across(const Grid& grid, const Affine& linear, const Affine& ring_from_physical) {
  const Box voxels{{}, grid.size};
  const Extent own = Extent().with(voxels, ring_from_physical * grid.physical_from_index),
               both = own.with(voxels, ring_from_physical * linear * grid.physical_from_index);
  // Further apart, they hardly share a ring.
  const Extent& extent = count(both.rings().size) <= 3 * count(own.rings().size) ? both : own;
  const Box rings = extent.rings();
  const Int3 first{greater(rings.first.x - kPadding, 0), 0, rings.first.z - kPadding};
  SpokeLayout layout{ring_from_physical, first.x, rings.end() + Int3{kPadding, 0, kPadding} - first};
  layout.ring_from_physical.offset.z -= first.z;
  layout.directions.resize(std::size_t{kSpokes} * layout.size.x, Float3::all(kMissing));
  const std::vector<Double3> turn = full_turn(greater(kSpokes, 3 * rings.end().x));
  for (Int3 at; at.x < layout.size.x; ++at.x) {
    at.y = 0;
    for (const std::size_t spoke : spokes_on_arc(turn, first.x + at.x, extent)) {
      layout.directions[offset_of(at, layout.size)] = turn[spoke].as<float>();
      ++at.y;
    }
  }
  return layout;
}

Box SpokeLayout::reached_by(const Box& voxels, const Affine& ring_from_voxel) const {
  const Box rings = Extent().with(voxels, ring_from_voxel).rings();
  // A core owns half a voxel past its outer ones.
  const Int3 first = greater(rings.first - Int3{first_radius + 1, 0, 0}, Int3{});
  return {first, lesser(rings.end() - Int3{first_radius, 0, 0}, size) - first};
}

}  // namespace volmatch
