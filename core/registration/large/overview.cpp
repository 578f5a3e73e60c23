#include "core/registration/large/overview.h"

#include <algorithm>

#include "core/compute/filters.h"
#include "core/geometry/interpolate.h"
#include "core/geometry/scatter.h"
#include "core/geometry/tiling.h"
#include "core/registration/terms/similarity.h"

namespace volmatch {
namespace {

constexpr std::size_t kMatchedPlaces = 32;

/// How much better the volumes agree as they lie than apart, in cells.
struct Gains {
  Grid grid;
  std::vector<float> values;

  static Gains in_cells_of(int least_side, const ImagePair& pair, const Deformation& deformation) {
    Floats differences = compare_images(pair, deformation, 0);
    int level = 1;
    for (; 1 << level < least_side; ++level) differences = halve(differences);
    const std::vector<float> both = differences.download();
    Gains gains{pair.fixed.grid(level), std::vector<float>(both.size() / 2)};
    for (std::size_t cell = 0; cell < gains.values.size(); ++cell)
      gains.values[cell] = greater(0.0F, both[gains.values.size() + cell] - both[cell]);
    return gains;
  }

  /// That at which the running sum of the sorted gains reaches its half.
  std::int64_t typical_cell() const {
    std::vector<std::pair<float, std::int64_t>> sorted;
    double rest = 0;
    for (const float gain : values) rest += sorted.emplace_back(gain, std::ssize(sorted)).first;
    std::ranges::sort(sorted);
    while (sorted.size() > 1 && (rest -= 2 * sorted.back().first) > 0) sorted.pop_back();
    return sorted.back().second;
  }

  /// Scattered voxels of `voxels` in cells with at least this gain.
  std::vector<Double3> places_with(float least_gain, const Grid& voxels) const {
    const Affine cell_from_voxel = voxels.index_in(grid);
    std::vector<Double3> places;
    for (int index = 0; index < 1 << 14 && places.size() < kMatchedPlaces; ++index) {
      const Double3 voxel = scattered_voxel(index, voxels.size).as<double>();
      if (values[offset_of(voxel_below(cell_from_voxel(voxel) + 0.5, grid.size), grid.size)] >= least_gain)
        places.push_back(voxels.physical_from_index(voxel));
    }
    return places;
  }
};

}  // namespace

Overview Overview::of(const ImagePair& pair, const Fit& fit, const BrickSizes& sizes) {
  const Deformation& deformation = fit.deformation;
  Plan plan = fit.plan;
  plan.sampling = plan.sampling_as_given();
  for (std::optional<Affine>* restart : {&plan.restarts.middle_levels, &plan.restarts.last_level}) {
    if (*restart) *restart = plan.as_given(**restart);
  }
  plan.is_exchanged = false;
  const std::vector<float> values = deformation.field.on_level(1, pair.fixed).nodes.download();
  Volume shifts = Volume::field(pair.fixed.grid(1));
  const FloatsIn nodes{values.data(), shifts.grid.size};
  const Mat3<float> physical_from_nodes = shifts.grid.physical_from_index.linear.as<float>();
  for_each_row(nodes.size, [&](Int3 at) {
    for (; at.x < nodes.size.x; ++at.x)
      shifts.as<Float3>()[offset_of(at, nodes.size)] = physical_from_nodes * nodes.vector(at);
  });
  const Gains gains = Gains::in_cells_of(sizes.pilot_side / 2 >> plan.whole_level, pair, deformation);
  const std::int64_t typical = gains.typical_cell();
  return {std::move(plan),
          fit.precision.has_value(),
          deformation.linear,
          std::move(shifts),
          gains.grid.physical_from_index(voxel_at(typical, gains.grid.size).as<double>()),
          gains.places_with(gains.values[typical] / 2, pair.fixed.grid(0))};
}

}  // namespace volmatch
