#include "core/registration/layout.h"

#include <algorithm>

#include "core/geometry/tiling.h"
#include "core/registration/prepare/sampling.h"

namespace volmatch {

bool is_large_pair(const Grid& fixed, const Grid& moving, const RegistrationSettings& settings) {
  const PairSampling sampling =
      PairSampling::choose(fixed, moving, 0, settings.tuning, settings.guidance_size.magnification);
  return double(greater(sampling.fixed.working(fixed).voxels(), sampling.moving.working(moving).voxels())) >
         settings.bricks.most_whole_voxels;
}

int overview_level(Int3 fixed, Int3 moving, const BrickSizes& sizes) {
  const auto voxels_at = [&](int level) {
    return double(greater(count(Box{{}, fixed}.coarser(level).size), count(Box{{}, moving}.coarser(level).size)));
  };
  int level = 0;
  while (voxels_at(level) > sizes.most_overview_voxels) ++level;
  return level;
}

std::vector<Tile> lay_bricks(Int3 size, const BrickSizes& sizes) {
  const auto fits = [&](Int3 core) {
    const Int3 inner_faces = lesser(divide_up(size, core) - 1, Int3::all(2));
    // A core must hold its two seams, which take four ramps.
    return double(count(lesser(core + inner_faces * sizes.halo, size))) <= sizes.most_brick_voxels ||
           greatest(core) <= 8 * sizes.ramp;
  };
  const Int3 counts = divide_up(size, choose_tile(size, 2, fits));
  // Evenly, so that the last is no sliver.
  const auto corner = [&](Int3 index) { return lesser(index * ((size + 1) / 2) / counts * 2, size); };
  std::vector<Tile> bricks;
  for (std::int64_t index = 0; index < count(counts); ++index) {
    const Int3 at = voxel_at(index, counts);
    const Box core{corner(at), corner(at + 1) - corner(at)};
    bricks.push_back({core, core.grown(Int3::all(sizes.halo), size)});
  }
  // A layer's seams wait for the next layer, so layers lie across the longest axis.
  const int slowest = size.z == greatest(size) ? 2 : size.y == greatest(size) ? 1 : 0;
  std::ranges::stable_sort(bricks, {}, [&](const Tile& brick) { return brick.core.first[slowest]; });
  return bricks;
}

}  // namespace volmatch
