#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "app/cli/build_info.h"
#include "app/cli/commands.h"
#include "app/cli/files.h"
#include "app/cli/json_file.h"
#include "app/cli/wording.h"
#include "app/library/jobs/input_volume.h"
#include "core/value_statistics.h"
#include "io/printable.h"

namespace volmatch::app {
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

  FileFacts(const Path& file, const io::ReadOptions& options)
      : path(file), header(io::read_header(file, options)), orientation(orientation_of(header.grid)) {
    const Volume volume = io::read_volume(file, options);
    range = value_range(volume);
    missing = missing_voxels(volume);
    for (const Message& note : header.notes) notes.push_back(worded(note));
  }

  void print() const {
    constexpr double kVisibleDegrees = 0.01;
    const auto line = [](const char* label, const std::string& text) {
      fmt::print("  {:<13}{}\n", label, io::printable(text));
    };
    const auto angle = [](const char* kind, double degrees) {
      return degrees < kVisibleDegrees ? "" : fmt::format(", {} by {:.3g} degrees", kind, degrees);
    };
    const Grid& grid = header.grid;
    const auto& [directions, letters, oblique, shear] = orientation;
    fmt::print("{}\n", io::printable(path.string()));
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

class InfoCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.paths("FILE", files_, "Volumes or fields");
    arguments.input_options();
    arguments.examples("  volmatch info\n  volmatch info scan.nii.gz dicom_folder");
  }

  ExitStatus run(const CommonOptions& common) override {
    check_files(files_, {}, common);
    if (files_.empty()) {
      if (common.json != "-") fmt::print("{}\n", describe_build());
      write_json(common.json, new_summary(ExitStatus::kDone, build_as_json()));
      return ExitStatus::kDone;
    }
    const Reading reading(common, {files_.begin(), files_.end()});
    Json described = Json::array();
    for (const Path& path : files_) {
      const FileFacts facts(path, reading.options_for(path, io::Content::kEither));
      if (common.json != "-") facts.print();
      described.push_back(facts.json());
    }
    write_json(common.json, new_summary(ExitStatus::kDone, {{"files", described}}));
    return ExitStatus::kDone;
  }

 private:
  std::vector<Path> files_;
};

}  // namespace

std::unique_ptr<Command> make_info_command() { return std::make_unique<InfoCommand>(); }

}  // namespace volmatch::app
