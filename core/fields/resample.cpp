#include "core/fields/resample.h"

#include <array>
#include <cstring>
#include <optional>

#include "core/compute/view.h"
#include "core/fields/sampling.h"
#include "core/fields/spline.h"
#include "core/geometry/tiling.h"

namespace volmatch {
namespace {

/// Rounds and saturates for integer types.
void store(Volume& volume, std::int64_t offset, double value) {
  visit_type(volume.type, [&]<class T>(T) {
    T& voxel = volume.as<T>()[offset];
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      value = greater(double(Limits::min()), std::round(value));
      voxel = value >= double(Limits::max()) ? Limits::max() : T(value);
    } else {
      voxel = T(value);
    }
  });
}

/// The bytes of the winning voxel. Labels are compared as bytes, so that every type keeps them exactly.
const std::byte* heaviest_label(const Volume& image, Double3 index) {
  const Int3 size = image.grid.size;
  const std::size_t bytes = size_of(image.type);
  index = nearest_inside(index, size);
  const Int3 cell = index.as<int>();
  const Double3 share = index - cell.as<double>();
  std::array<const std::byte*, 8> labels{};
  std::array<double, 8> weights{};
  for (int corner = 0; corner < 8; ++corner) {
    const Int3 step = cell_member({}, corner);
    labels[corner] = image.memory.data() + offset_of(lesser(cell + step, size - 1), size) * bytes;
    int first = 0;
    while (std::memcmp(labels[first], labels[corner], bytes) != 0) ++first;
    const auto along = [&](int axis) { return step[axis] == 1 ? share[axis] : 1 - share[axis]; };
    weights[first] += along(0) * along(1) * along(2);
  }
  return labels[std::ranges::max_element(weights) - weights.begin()];
}

}  // namespace

Volume resample(const Volume& image, const Volume& field, const Grid& grid, const ResampleOptions& options) {
  std::optional<Spline> spline;
  if (options.interpolation == Interpolation::kCubic) spline.emplace(image);
  const FieldVoxels displacement(field);
  const Affine field_from_voxel = grid.index_in(field.grid);
  const Affine image_from_physical = image.grid.index_from_physical();
  const std::size_t bytes = size_of(image.type);
  Volume result(grid, image.type);
  for_each_row(grid.size, [&](Int3 at) {
    for (std::int64_t offset = offset_of(at, grid.size); at.x < grid.size.x; ++at.x, ++offset) {
      const Double3 node = field_from_voxel(at.as<double>());
      const Double3 shift = displacement.reaches(node) ? displacement.between(node) : Double3{};
      const Double3 place = image_from_physical(grid.physical_from_index(at.as<double>()) + shift);
      if (!is_inside(place, image.grid.size)) {
        store(result, offset, options.background);
      } else if (options.interpolation == Interpolation::kLabels) {
        std::memcpy(result.memory.data() + offset * bytes, heaviest_label(image, place), bytes);
      } else {
        const double cubic = spline ? (*spline)(place) : kMissing;
        store(result, offset, std::isfinite(cubic) ? cubic : value_between(image, place));
      }
    }
  });
  return result;
}

}  // namespace volmatch
