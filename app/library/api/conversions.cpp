#include "app/library/api/conversions.h"

#include <fmt/format.h>

#include "app/library/jobs/device.h"
#include "app/library/jobs/option_values.h"
#include "core/search/match.h"
#include "io/stated_grid.h"

namespace volmatch {

static_assert(int(api::PixelType::kFloat64) == int(PixelType::kFloat64));
static_assert(int(api::Wording::kCommandLine) == int(Wording::kCommandLine));

Grid from_public(const api::Header& header, const std::string& name) {
  constexpr std::int64_t kMostLentVolumes = 1 << 20;
  const Vec3<std::int64_t> size = from_public(header.size);
  if (least(size) < 1 || greatest(size) > kMaxAxisVoxels) {
    throw InputError(fmt::format("{}: its size is {} x {} x {}, and an axis must have 1 to {} voxels", name, size.x,
                                 size.y, size.z, kMaxAxisVoxels));
  }
  if (header.frames < 1 || header.frames > kMaxAxisVoxels || header.channels < 1 || header.channels > kMaxAxisVoxels ||
      std::int64_t{header.frames} * header.channels > kMostLentVolumes) {
    throw InputError(fmt::format("{}: it cannot have {} frames of {} channels", name, header.frames, header.channels));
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

Path from_public(const std::optional<Path>& file, const std::string& name) {
  return file ? from_public(*file, name) : Path();
}

Int3 from_public(const api::Window& window, const std::string& name) {
  check_window(from_public(window), name);
  return from_public(window);
}

WarpedOptions from_public(std::optional<double> background, api::Interpolation interpolation) {
  if (background) kBackgroundLimits.checked(*background, Setting::kBackground);
  return {background, Interpolation(interpolation)};
}

JobOptions from_public(const api::CommonOptions& common) {
  const auto wording = Wording(common.wording);
  const auto telling = [wording](const api::Listener& listener) -> Client::Listener {
    if (!listener) return Client::ignore;
    return [listener, wording](const Message& message) { listener(worded(message, wording)); };
  };
  JobOptions options{.client = {.wording = wording,
                                .detail = telling(common.details),
                                .note = telling(common.notes),
                                .warn = telling(common.warnings ? common.warnings : common.notes),
                                .fail = telling(common.failures ? common.failures : common.notes),
                                .print = telling(common.print)},
                     .stop = common.stop,
                     .device = parse_device(common.device),
                     .compress = common.compress,
                     .zarr_version = io::ZarrVersion(common.zarr_version),
                     .other_inputs = common.other_inputs,
                     .other_outputs = common.other_outputs};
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

JobOptions computing_on(std::optional<int> gpu, JobOptions options) {
  if (gpu && (options.device == "auto" || options.device == "cuda")) options.device = gpu_name(*gpu);
  return options;
}

JobOptions for_later_calls(JobOptions options) {
  options.stop = {};
  options.other_inputs = options.other_outputs = {};
  return options;
}

api::Header to_public(const Grid& grid, PixelType type, const io::SeriesShape& shape) {
  api::Header header = to_public(grid, type, shape.channels);
  header.frames = shape.frames;
  header.is_planar = true;
  header.frame_seconds = shape.frame_seconds;
  return header;
}

api::Header to_public(const Grid& grid, PixelType type, int components) {
  const auto& [axes, origin] = grid.physical_from_index;
  return {to_public(grid.size), api::PixelType(type),
          api::Geometry{
              {to_public(axes.x), to_public(axes.y), to_public(axes.z)}, to_public(origin), grid.unit.millimetres},
          1, components};
}

api::Matrix to_public(const Affine& map) {
  const auto row = [&](int at) {
    return std::array{map.linear.x[at], map.linear.y[at], map.linear.z[at], map.offset[at]};
  };
  return {row(0), row(1), row(2), {0, 0, 0, 1}};
}

api::Image to_public(const std::shared_ptr<const Volume>& volume) {
  return {
      {volume, volume->memory.data()}, to_public(volume->grid, volume->type, volume->components), volume->components};
}

}  // namespace volmatch
