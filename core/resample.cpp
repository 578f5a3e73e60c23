#include "core/resample.h"

#include "core/interpolate.h"
#include "core/tiling.h"

namespace volmatch {

Volume resample(const Volume& image, const Volume& field, const Grid& grid) {
  Volume result(grid, image.type);
  const Affine field_from_voxel = grid.index_in(field.grid);
  const Affine image_from_physical = image.grid.index_from_physical();
  const auto displacement = [&](Int3 at) { return field.as<Float3>()[offset_of(at, field.grid.size)].as<double>(); };
  image.visit([&]<class T>(std::span<const T> values) {
    const auto value = [&](Int3 at) { return double(values[offset_of(at, image.grid.size)]); };
    for_each_row(grid.size, [&](Int3 at) {
      for (; at.x < grid.size.x; ++at.x) {
        const Double3 shift = interpolate_linear(field_from_voxel(at.as<double>()), field.grid.size, displacement);
        const Double3 place = image_from_physical(grid.physical_from_index(at.as<double>()) + shift);
        const bool inside = least(lesser(place + 0.5, image.grid.size.as<double>() - 0.5 - place)) >= 0;
        const double sample = inside ? interpolate_linear(place, image.grid.size, value) : 0;
        result.as<T>()[offset_of(at, grid.size)] = T(std::is_integral_v<T> ? std::round(sample) : sample);
      }
    });
  });
  return result;
}

}  // namespace volmatch
