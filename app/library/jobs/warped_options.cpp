#include "app/library/jobs/warped_options.h"

#include <fmt/format.h>

#include "core/errors.h"
#include "core/fields/on_device.h"

namespace volmatch {

void WarpedOptions::check(PixelType type) const {
  if (!background) return;
  const bool can_hold = visit_type(type, [value = *background]<class T>(T) {
    using Voxel = std::numeric_limits<T>;
    return value >= double(Voxel::lowest()) && value <= double(Voxel::max()) &&
           (!Voxel::is_integer || value == std::round(value));
  });
  if (!can_hold)
    throw UsageError(Setting::kBackground, fmt::format(": {} voxels cannot hold {}", name_of(type), *background));
}

WarpOptions WarpedOptions::for_image(const Volume& image, Executor* holder) const {
  if (background || interpolation == Interpolation::kLabels) return {interpolation, background.value_or(0)};
  return {interpolation,
          image.is_on_device ? likely_background(sorted_sample(*holder, image)) : likely_background(image)};
}

}  // namespace volmatch
