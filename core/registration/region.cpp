#include "core/registration/region.h"

#include <fmt/format.h>

#include "core/errors.h"
#include "core/geometry/reach.h"
#include "core/registration/layout.h"
#include "core/registration/motion/starting_field.h"

namespace volmatch {

Grid region_grid(const Grid& fixed, const RegistrationSettings& settings) {
  if (!settings.region) return fixed;
  const auto [first, size] = *settings.region;
  if (least(first) >= 0 && least(size) > 0 && least(fixed.size - first - size) >= 0)
    return fixed.cropped({first, size});
  const Int3 end = first + size;
  throw UsageError(
      Setting::kRegion,
      fmt::format(" {}:{},{}:{},{}:{} is empty, or not inside the fixed volume, whose voxels are 0:{},0:{},0:{}",
                  first.x, end.x, first.y, end.y, first.z, end.z, fixed.size.x, fixed.size.y, fixed.size.z));
}

bool is_sought_in_part(const Grid& fixed, const Grid& moving, const RegistrationSettings& settings) {
  if (region_grid(fixed, settings).size != fixed.size) return true;
  return is_large_pair(fixed, moving, settings) &&
         4 * count(moving_part(fixed, moving, settings).size) < moving.voxels();
}

Box fixed_part(const Grid& fixed, const RegistrationSettings& settings) {
  // A linear map is to be that of the region alone.
  const int margin = settings.model == Model::kDeformable ? settings.bricks.margin : 0;
  return settings.region.value_or(Box{{}, fixed.size}).grown(Int3::all(margin), fixed.size);
}

std::pair<Grid, Grid> grids_read(const Grid& fixed, const Grid& moving, const RegistrationSettings& settings) {
  if (!is_sought_in_part(fixed, moving, settings)) return {fixed, moving};
  const Grid part = fixed.cropped(fixed_part(fixed, settings));
  return {part, moving.cropped(moving_part(part, moving, settings))};
}

bool has_large_parts(const Grid& fixed, const Grid& moving, const RegistrationSettings& settings) {
  const auto [fixed_read, moving_read] = grids_read(fixed, moving, settings);
  return is_large_pair(fixed_read, moving_read, settings);
}

Box moving_part(const Grid& fixed_part, const Grid& moving, const RegistrationSettings& settings) {
  const double extent =
      std::cbrt(double(fixed_part.voxels()) * std::abs(fixed_part.physical_from_index.linear.determinant()));
  const Double3 voxels = Double3::all(settings.max_shift.value_or(extent / 8)) / moving.spacing();
  const auto start = [&](Double3 point) {
    return settings.initial_field ? point + displacement_near(*settings.initial_field, point) : settings.start()(point);
  };
  return reached_box(fixed_part, start, moving,
                     lesser(voxels, moving.size.as<double>()).as<int>() + settings.bricks.margin);
}

}  // namespace volmatch
