#include "app/library/api/conversions.h"

#include <fmt/format.h>

#include "app/library/jobs/device.h"
#include "app/library/jobs/option_values.h"
#include "core/search/match.h"
#include "io/stated_grid.h"

namespace volmatch {

static_assert(int(api::PixelType::kFloat64) == int(PixelType::kFloat64));

Grid from_public(const api::Header& header, const std::string& name) {
  const Vec3<std::int64_t> size = from_public(header.size);
  if (least(size) < 1 || greatest(size) > kMaxAxisVoxels) {
    throw InputError(fmt::format("{}: its size is {} x {} x {}, and an axis must have 1 to {} voxels", name, size.x,
                                 size.y, size.z, kMaxAxisVoxels));
  }
  if (!header.geometry) return {size.as<int>(), {}, LengthUnit::voxel()};
  const auto& [axes, origin, unit] = *header.geometry;
  const Grid grid{size.as<int>(),
                  {{from_public(axes[0]), from_public(axes[1]), from_public(axes[2])}, from_public(origin)},
                  {unit}};
  const std::string fault =
      unit >= 0 && std::isfinite(float(unit)) ? io::geometry_fault(grid) : "its unit is negative or not finite";
  if (!fault.empty()) throw InputError(name, ": ", fault, ". Correct its geometry.");
  return grid;
}

Affine from_public(const api::Matrix& matrix, const Message& name) {
  const auto column = [&](int at) { return Double3{matrix[0][at], matrix[1][at], matrix[2][at]}; };
  const Affine map{{column(0), column(1), column(2)}, column(3)};
  if (std::isfinite(float(length(map(Double3::all(1))))) && matrix[3] == std::array{0.0, 0.0, 0.0, 1.0}) return map;
  throw InputError(name, ": the matrix must be finite, and its last row 0, 0, 0, 1");
}

Path from_public(const Path& file, const std::string& name) {
  if (file.empty() || file.native().find('\0') != std::string::npos)
    throw InputError(name, ": the file name is empty, or has a null character");
  return file;
}

Int3 from_public(const api::Window& window, Setting name) {
  check_window(from_public(window), public_name(name));
  return from_public(window);
}

JobOptions from_public(const api::CommonOptions& common, std::optional<int> gpu) {
  JobOptions options;
  options.client.name_of = public_name;
  if (common.notes) {
    options.client.note = [notes = common.notes](const Message& message) { notes(message.worded(public_name)); };
    options.client.warn = options.client.note;
  }
  options.device = parse_device(common.device);
  if (gpu && (options.device == "auto" || options.device == "cuda")) options.device = gpu_name(*gpu);
  if (common.threads) options.threads = kThreadLimits.checked(*common.threads, Setting::kThreads);
  if (common.max_launch_ms) options.max_launch_ms = kLaunchLimits.checked(*common.max_launch_ms, Setting::kLaunchLimit);
  if (common.memory) options.memory = parse_memory(*common.memory);
  if (common.spacing) {
    for (const double side : *common.spacing) kSpacingLimits.checked(side, Setting::kSpacing);
    options.spacing = from_public(*common.spacing);
  }
  options.series = common.series.value_or("");
  if (common.frame) options.frame = kIndexLimits.checked(*common.frame, Setting::kFrame);
  if (common.channel) options.channel = kIndexLimits.checked(*common.channel, Setting::kChannel);
  return options;
}

api::Header to_public(const Grid& grid, PixelType type) {
  const auto& [axes, origin] = grid.physical_from_index;
  return {to_public(grid.size), api::PixelType(type),
          api::Geometry{
              {to_public(axes.x), to_public(axes.y), to_public(axes.z)}, to_public(origin), grid.unit.millimetres}};
}

api::Matrix to_public(const Affine& map) {
  const auto row = [&](int at) {
    return std::array{map.linear.x[at], map.linear.y[at], map.linear.z[at], map.offset[at]};
  };
  return {row(0), row(1), row(2), {0, 0, 0, 1}};
}

api::Image to_public(const std::shared_ptr<const Volume>& volume) {
  return {{volume, volume->memory.data()}, to_public(volume->grid, volume->type), volume->components};
}

std::string public_name(Setting setting) {
  // clang-format off
  switch (setting) {
    case Setting::kSpacing: return "`spacing`";
    case Setting::kSeries: return "`series`";
    case Setting::kFrame: return "`frame`";
    case Setting::kChannel: return "`channel`";
    case Setting::kCompression: return "`compress`";
    case Setting::kMemoryLimit: return "`memory`";
    case Setting::kDevice: return "`device`";
    case Setting::kCpuDevice: return "`device=\"cpu\"`";
    case Setting::kLaunchLimit: return "`max_launch_ms`";
    case Setting::kInitialTransform: return "`initial`";
    case Setting::kStep: return "`step`";
    case Setting::kRegion: return "`region`";
    case Setting::kTemplate: return "`template`";
    case Setting::kSearch: return "`search`";
    case Setting::kSmoothness: return "`smoothness`";
    case Setting::kMaxShift: return "`max_shift`";
    case Setting::kBackground: return "`background`";
    case Setting::kThreads: return "`threads`";
    case Setting::kForce: return "`force`";
  }
  // clang-format on
  return "an option";
}

}  // namespace volmatch
