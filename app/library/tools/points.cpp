#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <algorithm>

#include "app/library/api/conversions.h"
#include "app/library/api/entry.h"
#include "app/library/tools/tool_call.h"
#include "core/fields/point_map.h"
#include "io/points/point_file.h"

namespace volmatch {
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

io::PointFile read_points_aloud(const Path& path, LengthUnit unit, const Client& client) {
  io::PointFile file = io::read_points(path, unit);
  if (file.unplaced > 0) client.note(fmt::format("{}: rows left out as not placed: {}", path.string(), file.unplaced));
  for (const std::string& warning : file.warnings) client.warn(warning);
  return file;
}

std::vector<MappedPoint> map_each(const PointMap& map, const std::vector<Double3>& points, bool inverse) {
  constexpr std::size_t kPointsOfTask = 256;
  std::vector<MappedPoint> mapped(points.size());
  tbb::parallel_for(tbb::blocked_range<std::size_t>(0, points.size(), kPointsOfTask), [&](const auto& range) {
    for (std::size_t index = range.begin(); index < range.end(); ++index)
      mapped[index] = inverse ? map.backward(points[index]) : map.forward(points[index]);
  });
  return mapped;
}

std::vector<api::Point> map_array(std::span<const api::Point> given, const api::Transforms& transforms, bool inverse,
                                  const JobOptions& options) {
  std::vector<Double3> points;
  points.reserve(given.size());
  for (const api::Point& point : given) {
    if (!std::isfinite(float(length(from_public(point)))))
      throw InputError("point ", std::to_string(points.size()), " is NaN or infinite");
    points.push_back(from_public(point));
  }
  const PointMap map(ToolCall(options, transforms).open_transforms({}, Reading(options, {})).read());
  std::vector<api::Point> places;
  places.reserve(points.size());
  for (const MappedPoint& mapped : map_each(map, points, inverse)) places.push_back(to_public(mapped.place));
  return places;
}

std::string map_file(const Path& points, const api::Transforms& transforms, const api::PointFileOptions& given,
                     const JobOptions& options) {
  const Client& client = options.client;
  const Path out = from_public(given.out, client.option("out")),
             truth_file = from_public(given.truth, client.option("truth"));
  ToolCall call(options, transforms);
  ToolSummary& summary = call.summary();
  const TransformInput input = call.open_transforms({}, Reading(options, {}));
  const LengthUnit unit = input.unit();
  std::vector<Path> files = input.files();
  files.insert(files.end(), {from_public(points, "the points"), truth_file});
  check_distinct_files(files, {out}, options);
  io::check_points_output(out);
  io::PointFile file = read_points_aloud(points, unit, client);
  const std::vector<Double3> truth =
      given.truth ? read_points_aloud(truth_file, unit, client).points : std::vector<Double3>();
  if (!truth.empty() && truth.size() != file.points.size()) {
    throw InputError(fmt::format("{} has {} points and {} has {}. Give one true position for each point.",
                                 points.string(), file.points.size(), truth_file.string(), truth.size()));
  }
  Transform transform = input.read();
  summary.reading_done();

  const PointMap map(std::move(transform));
  const std::vector<MappedPoint> all = map_each(map, file.points, given.inverse);
  io::Cells flags, distances;
  std::vector<double> errors_before, errors;
  for (std::size_t index = 0; index < file.points.size(); ++index) {
    const Double3 start = file.points[index];
    const MappedPoint& mapped = all[index];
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

  io::write_points(out, file, unit);
  const std::int64_t outside = std::ranges::count(flags, "1");
  summary.set("unit", unit.name());
  summary.set("points", std::ssize(flags));
  summary.set("outside", outside);
  if (outside > 0) {
    client.warn(
        fmt::format("{} of {} points are outside the field, so they are extrapolated and flagged. Points are {} "
                    "coordinates in LPS, unit {}.",
                    outside, flags.size(), given.inverse ? "moving" : "fixed", unit.name()));
  }
  if (!errors.empty()) {
    const std::string before = describe_errors("error_before", errors_before, summary);
    client.print(fmt::format("Error of the {} points inside the field, in {}\nbefore  {}\nafter   {}\n", errors.size(),
                             unit.name(), before, describe_errors("error", errors, summary)));
  }
  client.note(fmt::format("Wrote {} points to {}", flags.size(), out.string()));
  return summary.finish();
}

}  // namespace

std::vector<api::Point> api::map_points(std::span<const Point> points, const Transforms& transforms, bool inverse,
                                        const CommonOptions& common) {
  return entered(common, [&](const JobOptions& job) { return map_array(points, transforms, inverse, job); });
}

std::string api::map_point_file(const std::filesystem::path& points, const Transforms& transforms,
                                const PointFileOptions& options, const CommonOptions& common) {
  return entered(common, [&](const JobOptions& job) { return map_file(points, transforms, options, job); });
}

}  // namespace volmatch
