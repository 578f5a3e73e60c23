#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "app/library/api/entry.h"
#include "app/library/api/sources.h"
#include "app/library/jobs/summary.h"
#include "app/library/tools/build_info.h"
#include "core/value_statistics.h"
#include "io/printable.h"
#include "volmatch/tools.h"

namespace volmatch {
namespace {

struct Orientation {
  /// One step along each axis, of length 1.
  Mat3<double> directions;
  /// The side of the patient toward which each axis runs most nearly.
  std::string letters{};
  double oblique_degrees = 0;
  double shear_degrees = 0;
};

Orientation orientation_of(const Grid& grid) {
  constexpr double kDegrees = 180 / std::numbers::pi;
  Orientation result{grid.physical_from_index.linear * Mat3<double>::diagonal(Double3::all(1) / grid.spacing())};
  for (int axis = 0; axis < 3; ++axis) {
    const Double3 direction = result.directions[axis];
    const int nearest =
        std::max({0, 1, 2}, [&](int a, int b) { return std::abs(direction[a]) < std::abs(direction[b]); });
    result.letters += (direction[nearest] > 0 ? "LPS" : "RAI")[nearest];
    const double off_axis = std::asin(length(cross(direction, Double3::unit(nearest))));
    const double off_square = std::asin(std::abs(dot(direction, result.directions[(axis + 1) % 3])));
    result.oblique_degrees = std::max(result.oblique_degrees, off_axis * kDegrees);
    result.shear_degrees = std::max(result.shear_degrees, off_square * kDegrees);
  }
  return result;
}

/// Those with NaN or Inf in any component.
std::int64_t missing_voxels(const Volume& volume) {
  if (is_integer(volume.type)) return 0;
  return volume.visit([&](auto values) {
    std::int64_t missing = 0;
    for (auto voxel = values.begin(); voxel != values.end(); voxel += volume.components) {
      missing += !std::all_of(voxel, voxel + volume.components, [](auto value) { return std::isfinite(value); });
    }
    return missing;
  });
}

/// Adding zero turns -0 into 0.
std::string joined(Double3 v, const char* separator) {
  return fmt::format("{1:.7g}{0}{2:.7g}{0}{3:.7g}", separator, v.x + 0.0, v.y + 0.0, v.z + 0.0);
}

struct FileFacts {
  Path path;
  io::VolumeHeader header;
  Orientation orientation;
  ValueRange range;
  std::int64_t missing = 0;
  std::vector<std::string> notes;

  FileFacts(const Input& input, const io::ReadOptions& options, const Client& client)
      : path(input.path), header(header_of(input, options)), orientation(orientation_of(header.grid)) {
    const Volume volume = input.lent ? io::read_volume(path, *input.lent, options) : io::read_volume(path, options);
    range = value_range(volume);
    missing = missing_voxels(volume);
    for (const Message& note : header.notes) notes.push_back(client.worded(note));
  }

  std::string text() const {
    constexpr double kVisibleDegrees = 0.01;
    std::string lines = io::printable(path.string()) + "\n";
    const auto line = [&](const char* label, const std::string& value) {
      lines += fmt::format("  {:<13}{}\n", label, io::printable(value));
    };
    const auto angle = [](const char* kind, double degrees) {
      return degrees < kVisibleDegrees ? "" : fmt::format(", {} by {:.3g} degrees", kind, degrees);
    };
    const Grid& grid = header.grid;
    const auto& [directions, letters, oblique, shear] = orientation;
    line("format", header.format);
    line("size", joined(grid.size.as<double>(), " x "));
    const auto& [frames, channels, frame_seconds] = header.series;
    line("type", name_of(header.type) + (channels > 1 ? fmt::format(", {} components", channels) : ""));
    if (frames > 1) {
      line("frames", std::to_string(frames) + (frame_seconds > 0 ? fmt::format(", {:g} s apart", frame_seconds) : ""));
    }
    line("spacing", joined(grid.spacing(), " x "));
    line("unit", grid.unit.name());
    line("origin", fmt::format("({}) in LPS", joined(grid.physical_from_index.offset, ", ")));
    line("orientation", "toward " + letters + angle("oblique", oblique) + angle("sheared", shear));
    for (int axis = 0; axis < 3; ++axis) line("", fmt::format("{} ({})", "xyz"[axis], joined(directions[axis], ", ")));
    line("value range", range.low > range.high ? "none" : fmt::format("{:.10g} to {:.10g}", range.low, range.high));
    line("missing", fmt::format("{} voxels are NaN or infinite", missing));
    for (const std::string& note : notes) line("note", note);
    return lines;
  }

  Json json() const {
    const Grid& grid = header.grid;
    const Mat3<double>& directions = orientation.directions;
    return {{"file", path.string()},
            {"file_format", header.format},
            {"size", to_json(grid.size)},
            {"type", name_of(header.type)},
            {"components", header.components},
            {"frames", header.series.frames},
            {"channels", header.series.channels},
            {"frame_seconds",
             header.series.frames > 1 && header.series.frame_seconds > 0 ? Json(header.series.frame_seconds) : Json()},
            {"spacing", to_json(grid.spacing())},
            {"unit", grid.unit.name()},
            {"origin", to_json(grid.physical_from_index.offset)},
            {"orientation", orientation.letters},
            {"directions", {to_json(directions.x), to_json(directions.y), to_json(directions.z)}},
            {"shear_degrees", orientation.shear_degrees},
            {"min", range.low},
            {"max", range.high},
            {"missing_voxels", missing},
            {"notes", notes}};
  }
};

Json describe_volumes(const std::vector<api::Volume>& volumes, const JobOptions& options) {
  std::vector<Input> inputs;
  std::vector<Path> files;
  inputs.reserve(volumes.size());
  files.reserve(volumes.size());
  for (const api::Volume& volume : volumes)
    files.push_back(inputs.emplace_back(to_input(volume, "volume", options)).file());
  check_distinct_files(files, {}, options);
  if (inputs.empty()) {
    Json build = build_as_json(options.client);
    options.client.print(describe_build(build));
    return build;
  }
  const Reading reading(options, inputs);
  Json described = Json::array();
  for (const Input& input : inputs) {
    const FileFacts facts(input, reading.options_for(input.path, io::Content::kEither), options.client);
    options.client.print(facts.text());
    described.push_back(facts.json());
  }
  return {{"files", described}};
}

}  // namespace

std::string api::describe(const std::vector<Volume>& volumes, const CommonOptions& common) {
  return entered(common, [&](const JobOptions& job) {
    return as_text(new_summary(ExitStatus::kDone, describe_volumes(volumes, job)));
  });
}

}  // namespace volmatch
