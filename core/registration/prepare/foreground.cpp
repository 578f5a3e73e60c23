#include "core/registration/prepare/foreground.h"

#include <algorithm>

#include "core/registration/prepare/cluster.h"
#include "core/registration/prepare/probing.h"

namespace volmatch {
namespace {

/// A voxel, its six neighbours, and six voxels a sixteenth of the box away.
constexpr int kStarVoxels = 13;

std::vector<Int3> stars_in(const Box& box, int stars, int members) {
  std::vector<Int3> places;
  for (const Int3 centre : scattered_places(box, 0, stars, members)) {
    places.push_back(centre);
    for (const Int3 arm : {Int3::all(1), box.size / 16 + 1}) {
      for (int face = 0; face < 6; ++face)
        places.push_back(lesser(greater(centre + face_step(face) * arm, box.first), box.end() - 1));
    }
  }
  return places;
}

}  // namespace

Foreground Foreground::of(const Scan& scan, const Box& box, double background) {
  constexpr int kStars = 256;
  const int members = scan.cluster_size(16);
  const std::vector<double> values =
      probe_scan(scan, ValueProbe{}, stars_in(box, kStars, members), std::size_t(members) * kStarVoxels);
  // A border between two labels changes one or two of a voxel's neighbours, and texture changes most of them.
  const int axes = int(box.size.x > 1) + int(box.size.y > 1) + int(box.size.z > 1);
  int stars = 0, at_changes = 0, in_texture = 0, without_holes = 0;
  std::int64_t far_in_background = 0;
  for (auto star = values.begin(); star != values.end(); star += kStarVoxels) {
    if (*star == background || !std::isfinite(*star)) continue;
    const std::span near(star + 1, 6), far(star + 7, 6);
    const auto changes = std::ranges::count_if(near, [&](double value) { return std::abs(value - *star) > 0; });
    ++stars;
    at_changes += int(changes > 0);
    in_texture += int(changes > axes);
    without_holes += int(std::ranges::count(near, background) == 0);
    far_in_background += std::ranges::count(far, background);
  }
  return {.is_textured = 3 * in_texture > at_changes,
          .is_solid = 2 * without_holes > stars && far_in_background < std::int64_t{axes} * stars};
}

}  // namespace volmatch
