#include "core/registration/large/overview.h"

#include <algorithm>

#include "core/compute/filters.h"
#include "core/registration/quality/similarity.h"

namespace volmatch {
namespace {

/// The cell of at least `side` voxels at which the running sum of the sorted gains reaches its half.
Double3 find_typical_place(const ImagePair& pair, const Deformation& deformation, int side) {
  Floats differences = compare_images(pair, deformation, 0);
  int level = 1;
  for (; 1 << level < side; ++level) differences = halve(differences);
  const std::vector<float> values = differences.download();
  const std::int64_t cells = count(differences.size());
  std::vector<std::pair<float, std::int64_t>> gains;
  double rest = 0;
  for (std::int64_t cell = 0; cell < cells; ++cell)
    rest += gains.emplace_back(greater(0.0F, values[cells + cell] - values[cell]), cell).first;
  std::ranges::sort(gains);
  while (gains.size() > 1 && (rest -= 2 * gains.back().first) > 0) gains.pop_back();
  return pair.fixed.grid(level).physical_from_index(voxel_at(gains.back().second, differences.size()).as<double>());
}

}  // namespace

Overview Overview::of(const ImagePair& pair, int level, const Deformation& deformation, const Rests& rests,
                      const BrickSizes& sizes) {
  const std::vector<float> values = deformation.field.on_level(1, pair.fixed).nodes.download();
  Volume shifts = Volume::field(pair.fixed.grid(1));
  const FloatsIn nodes{values.data(), shifts.grid.size};
  const Mat3<float> physical_from_nodes = shifts.grid.physical_from_index.linear.as<float>();
  for (std::int64_t node = 0; node < count(nodes.size); ++node)
    shifts.as<Float3>()[node] = physical_from_nodes * nodes.vector(voxel_at(node, nodes.size));
  return {level, deformation.linear, std::move(shifts), rests,
          find_typical_place(pair, deformation, sizes.pilot_side / 2 >> level)};
}

}  // namespace volmatch
