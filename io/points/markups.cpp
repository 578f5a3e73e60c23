#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/errors.h"
#include "io/file_names.h"
#include "io/points/point_formats.h"

namespace volmatch::io {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kOutsideNote = "[outside the field]";

/// Writing and copying a document recurse. The parser's own hook for this takes time by the square of a list's length.
void require_shallow(const Json& value, int depth) {
  if (depth > 100) throw std::runtime_error("it is nested too deeply");
  if (!value.is_structured()) return;
  for (const Json& member : value) require_shallow(member, depth + 1);
}

/// From a markup's axes and unit to LPS in the field's unit.
Double3 scale_of(const Json& markup, LengthUnit unit) {
  const std::string system = lower_case(markup.value("coordinateSystem", "LPS"));
  if (system != "lps" && system != "ras") throw std::runtime_error("its coordinateSystem is neither LPS nor RAS");
  // Slicer says mm whatever unit the volume has, and keeps the volume's numbers. Only another unit tells anything.
  const Json stated = markup.value("coordinateUnits", Json("mm"));
  const std::string name = stated.is_array() ? stated.at(0) : stated;
  if (name != "mm" && name != "um") throw std::runtime_error("its coordinateUnits are neither mm nor um");
  const double size = name == "um" && unit.is_physical() ? 1e-3 / unit.millimetres : 1;
  return (system == "ras" ? Double3{-1, -1, 1} : Double3::all(1)) * size;
}

/// Visits the control points that have been placed, each with its markup's scale.
void for_each_point(Json& document, LengthUnit unit, const std::function<void(Json&, Double3)>& visit) {
  for (Json& markup : document.at("markups")) {
    const Double3 scale = scale_of(markup, unit);
    if (!markup.contains("controlPoints")) continue;
    for (Json& point : markup["controlPoints"]) {
      if (point.value("positionStatus", "defined") == "defined") visit(point, scale);
    }
  }
}

std::size_t column_named(const PointFile& file, std::initializer_list<std::string_view> names) {
  const auto matches = [&](const std::string& heading) { return std::ranges::count(names, lower_case(heading)) > 0; };
  return std::ranges::find_if(file.header, matches) - file.header.begin();
}

Json new_document(const PointFile& file) {
  const std::size_t label = column_named(file, {"label", "name", "id"});
  Json points = Json::array();
  for (const Cells& row : file.rows) {
    points.push_back({{"label", label < row.size() ? row[label] : std::to_string(points.size() + 1)}});
  }
  const Json markup = {{"type", "Fiducial"}, {"coordinateSystem", "LPS"}, {"controlPoints", points}};
  return {{"@schema",
           "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/"
           "markups-schema-v1.0.0.json#"},
          {"markups", Json::array({markup})}};
}

}  // namespace

PointFile parse_markups(const std::string& text, const std::filesystem::path& path, LengthUnit unit) try {
  Json document = Json::parse(text);
  require_shallow(document, 0);
  PointFile file;
  file.header = {"label", "x", "y", "z"};
  file.coordinate_columns = {1, 2, 3};
  file.markups = text;
  for_each_point(document, unit, [&](Json& point, Double3 scale) {
    const std::array<double, 3> position = point.at("position");
    if (point.contains("description") && !point["description"].is_string())
      throw std::runtime_error("a description is not text");
    file.points.push_back(Double3{position[0], position[1], position[2]} * scale);
    file.rows.push_back({point.value("label", ""), "", "", ""});
  });
  return file;
} catch (const std::bad_alloc&) {
  throw;
} catch (const std::exception& error) {
  throw InputError(
      fmt::format("{}: it is not a 3D Slicer markups file that can be used: {}", path.string(), error.what()));
}

std::string format_markups(const PointFile& file, LengthUnit unit) {
  Json document = file.markups.empty() ? new_document(file) : Json::parse(file.markups);
  const std::size_t outside = column_named(file, {kOutsideColumn});
  std::size_t index = 0;
  for_each_point(document, unit, [&](Json& point, Double3 scale) {
    const Double3 position = file.points[index] / scale;
    point["position"] = {position.x, position.y, position.z};
    const std::string description = point.value("description", "");
    if (outside < file.header.size() && file.rows[index][outside] == "1" && !description.ends_with(kOutsideNote)) {
      point["description"] = fmt::format("{}{}{}", description, description.empty() ? "" : " ", kOutsideNote);
    }
    ++index;
  });
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace volmatch::io
