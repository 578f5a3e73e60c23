#include <fmt/format.h>

#include <algorithm>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/files.h"
#include "app/cli/tools/tool_summary.h"
#include "app/library/jobs/transform_input.h"
#include "app/library/transforms.h"
#include "io/points/point_file.h"

namespace volmatch::app {
namespace {

/// Adds the statistics of some distances to the summary, and returns them as a line.
std::string describe_errors(const std::string& key, std::vector<double> errors, ToolSummary& summary) {
  Tally tally;
  for (const double error : errors) tally.add(error);
  const double median = quantile(errors, 0.5), p95 = quantile(errors, 0.95);
  summary.set(key, tally);
  summary.set(key + "/median", median);
  summary.set(key + "/p95", p95);
  return fmt::format("mean {:.4g}, median {:.4g}, rms {:.4g}, 95% {:.4g}, max {:.4g}", tally.mean(), median,
                     tally.rms(), p95, tally.max);
}

io::PointFile read_points_aloud(const Path& path, LengthUnit unit) {
  io::PointFile file = io::read_points(path, unit);
  if (file.unplaced > 0)
    console::note(fmt::format("{}: rows left out as not placed: {}", path.string(), file.unplaced));
  for (const std::string& warning : file.warnings) console::warn(warning);
  return file;
}

class PointsCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.path("POINTS", "", points_, "Fixed points: a table with x, y, z in LPS, or Slicer's .mrk.json");
    arguments.paths("TRANSFORM", transforms_, "Fields and linear transforms, which act from left to right");
    arguments.output("OUT", output_, "The same points in the moving volume: .csv or .mrk.json");
    arguments.flag("--inverse", inverse_, "Map moving points to the fixed volume instead");
    arguments.path("--truth", "POINTS", truth_, "Where they should arrive, in the same order; prints the errors");
    arguments.examples(
        "  volmatch points on_fixed.csv field.nrrd -o on_moving.csv --truth marked_on_moving.csv\n"
        "  volmatch points on_moving.mrk.json field.nrrd -o on_fixed.mrk.json --inverse");
  }

  ExitStatus run(const CommonOptions& common) override {
    ToolSummary summary;
    TransformInput input(transforms_, Path(), Reading(common, {}));
    const LengthUnit unit = input.unit();
    check_files(with_transforms({points_, truth_}, transforms_), {output_}, common);
    io::check_points_output(output_);
    io::PointFile file = read_points_aloud(points_, unit);
    const std::vector<Double3> truth = truth_.empty() ? std::vector<Double3>() : read_points_aloud(truth_, unit).points;
    if (!truth.empty() && truth.size() != file.points.size()) {
      throw InputError(fmt::format("{} has {} points and {} has {}. Give one true position for each point.",
                                   points_.string(), file.points.size(), truth_.string(), truth.size()));
    }
    const PointMap map(input.read());
    summary.reading_done();

    io::Cells flags, distances;
    std::vector<double> errors_before, errors;
    for (std::size_t index = 0; index < file.points.size(); ++index) {
      const Double3 start = file.points[index];
      const MappedPoint mapped = inverse_ ? map.backward(start) : map.forward(start);
      file.points[index] = mapped.place;
      flags.emplace_back(mapped.inside ? "0" : "1");
      if (truth.empty()) continue;
      distances.push_back(fmt::format("{:.6g}", length(mapped.place - truth[index])));
      if (!mapped.inside) continue;
      errors_before.push_back(length(start - truth[index]));
      errors.push_back(length(mapped.place - truth[index]));
    }
    file.set_column(io::kOutsideColumn, flags);
    if (!truth.empty()) file.set_column("distance_to_truth", distances);
    summary.computing_done();

    io::write_points(output_, file, unit);
    const std::int64_t outside = std::ranges::count(flags, "1");
    summary.set("unit", unit.name());
    summary.set("points", std::ssize(flags));
    summary.set("outside", outside);
    if (outside > 0) {
      console::warn(
          fmt::format("{} of {} points are outside the field, so they are extrapolated and flagged. Points are {} "
                      "coordinates in LPS, unit {}.",
                      outside, flags.size(), inverse_ ? "moving" : "fixed", unit.name()));
    }
    if (!errors.empty()) {
      const std::string before = describe_errors("error_before", errors_before, summary);
      print_result(common, fmt::format("Error of the {} points inside the field, in {}\nbefore  {}\nafter   {}\n",
                                       errors.size(), unit.name(), before, describe_errors("error", errors, summary)));
    }
    console::note(fmt::format("Wrote {} points to {}", flags.size(), output_.string()));
    return summary.finish(common);
  }

 private:
  std::vector<Path> transforms_;
  Path points_, output_, truth_;
  bool inverse_ = false;
};

}  // namespace

std::unique_ptr<Command> make_points_command() { return std::make_unique<PointsCommand>(); }

}  // namespace volmatch::app
