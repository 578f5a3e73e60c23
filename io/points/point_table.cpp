#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "core/errors.h"
#include "io/file_names.h"
#include "io/points/point_columns.h"
#include "io/points/point_formats.h"
#include "io/table/numbers.h"
#include "io/table/text_file.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

std::vector<std::size_t> numeric_columns(const Row& row) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    if (NumberStyle::is_number(row[column])) columns.push_back(column);
  }
  return columns;
}

/// elastix's point files start with "point" or "index", and then the count. It takes a count alone for "index" too, but
/// so many other programs start with one that it tells nothing.
void refuse_elastix_indices(const Table& table, const fs::path& path) {
  if (table.titles.empty() || lower_case(table.titles[0][0]) != "index" || table.titles[0].cells.size() > 1) return;
  refuse_line(path, table.titles[0].line,
              "its points are voxel indices, as elastix has them. Give positions, under the first line \"point\".");
}

/// Gives a header to a table that has none, if there is only one way to.
Table parse_without_header(std::string_view text, const fs::path& path) {
  std::optional<Table> table = parse_table(text, path, [](const Row& row) { return numeric_columns(row).size() >= 3; });
  if (!table) throw InputError(path.string() + ": it has no columns named x, y and z, and no rows of three numbers.");
  refuse_elastix_indices(*table, path);
  const Row& first = table->rows[0];
  const std::vector<std::size_t> columns = numeric_columns(first);
  const std::string remedy = "Put a header above them that names the columns x, y and z.";
  if (columns.size() > 3) {
    refuse_line(path, first.line,
                fmt::format("it is not clear which of its {} numbers are a point. {}", columns.size(), remedy));
  }
  // Headings such as "slice, row, column" would be misread, and a broken first point lost.
  if (!table->titles.empty() && table->titles.back().cells.size() == first.cells.size()) {
    refuse_line(path, table->titles.back().line, "this is neither a point nor a header with x, y and z.");
  }
  Row header{first.line, Cells(first.cells.size())};
  for (int axis = 0; axis < 3; ++axis) header.cells[columns[axis]] = char('x' + axis);
  table->rows.insert(table->rows.begin(), header);
  return std::move(*table);
}

/// Its letters and digits, in lower case.
std::string squeezed(const Row& row) {
  return fmt::format("{}", fmt::join(words_of(fmt::format("{}", fmt::join(row.cells, " "))), ""));
}

/// Slicer's .fcsv files state their axes above the header, as a name or a number. Those of Slicer 3 do not, and are
/// RAS.
bool titles_say_ras(const Table& table, bool is_fcsv, const fs::path& path) {
  bool is_ras = is_fcsv;
  for (const Row& title : table.titles) {
    const std::string words = squeezed(title);
    if (words == "coordinatesystemijk" || words == "coordinatesystem2") {
      refuse_line(path, title.line, "its points are voxel indices. Save them in LPS or RAS.");
    }
    if (words == "coordinatesystemlps" || words == "coordinatesystem1") return false;
    is_ras = is_ras || words == "coordinatesystemras" || words == "coordinatesystem0" ||
             words.starts_with("fiduciallistfile");
  }
  return is_ras;
}

/// Slicer keeps rows for points that have no position yet. Returns how many.
std::size_t drop_unplaced(std::vector<Row>& rows, const Row& header, bool is_fcsv) {
  // An .fcsv has the status, 2 if placed, in the first cell that it does not name.
  const bool has_status = is_fcsv && header[header.cells.size() - 1] == "associatedNodeID";
  std::size_t defined = 0;
  while (defined < header.cells.size() && lower_case(header[defined]) != "defined") ++defined;
  return std::erase_if(rows, [&](const Row& row) {
    if (has_status) return !row[header.cells.size()].empty() && row[header.cells.size()] != "2";
    return defined < header.cells.size() && (row[defined] == "0" || lower_case(row[defined]) == "false");
  });
}

/// Spreadsheets add rows of sums, whose first cell says so. Returns a warning for each.
std::vector<std::string> drop_totals(std::vector<Row>& rows, const fs::path& path) {
  static const std::set<std::string> kNames{"total", "totals", "grandtotal", "subtotal", "sum",    "sums",
                                            "summe", "gesamt", "somme",      "suma",     "totale", "totaal"};
  std::vector<std::string> warnings;
  std::erase_if(rows, [&](const Row& row) {
    const std::string& name =
        *std::ranges::find_if(row.cells.begin(), row.cells.end() - 1, std::not_fn(&std::string::empty));
    if (!kNames.contains(squeezed({row.line, {name}}))) return false;
    warnings.push_back(fmt::format("{}: line {}, \"{}\", was left out as a row of sums. Rename it if it is a point.",
                                   path.string(), row.line, trimmed(name)));
    return true;
  });
  return warnings;
}

/// As a row of sums is under a name that is not known, or under none.
bool ends_with_sum(const std::vector<Double3>& points) {
  constexpr std::size_t kFewestPoints = 4;
  if (points.size() < kFewestPoints) return false;
  const Double3 sum = std::accumulate(points.begin(), points.end() - 1, Double3{});
  return length(sum - points.back()) < 1e-4 * length(sum);
}

}  // namespace

PointFile parse_point_table(std::string_view text, const fs::path& path, LengthUnit unit, bool has_grid) {
  std::optional<Table> table = parse_table(text, path, is_point_header);
  if (!table) table = parse_without_header(text, path);
  // A title can name the axes too, and joined files repeat their header.
  std::vector<Row>& rows = table->rows;
  while (rows.size() > 1 && is_point_header(rows[1]) && numeric_columns(rows[1]).empty()) rows.erase(rows.begin());
  const Row header = rows[0];
  std::erase_if(rows, [&](const Row& row) {
    return row.cells == header.cells || (row[0].starts_with('#') && numeric_columns(row).size() < 2);
  });
  PointColumns columns = find_point_columns(header, path, unit, has_grid);

  PointFile file;
  file.header = header.cells;
  file.space = columns.space;
  file.coordinate_columns = columns.index;
  file.column_scale = columns.scale;
  file.has_byte_order_mark = text.starts_with(kByteOrderMark);
  constexpr std::string_view kSlicerPrefix = "# columns = ";
  const bool is_fcsv = file.header[0].starts_with(kSlicerPrefix);
  if (is_fcsv) file.header[0].erase(0, kSlicerPrefix.size());
  // The titles are not written again, so such a file comes out in LPS.
  if (titles_say_ras(*table, is_fcsv || has_extension(path, {".fcsv"}), path) && columns.scale.x > 0)
    columns.scale = columns.scale * Double3{-1, -1, 1};
  file.unplaced = drop_unplaced(rows, header, is_fcsv);
  file.warnings = drop_totals(rows, path);

  NumberStyle style(table->separator);
  for (const Row& row : rows) {
    for (const std::size_t column : columns.index) style.observe(row[column]);
    // Slicer writes more cells than it names. Elsewhere, a spare cell may come from a number that a comma split.
    if (row.cells.size() > header.cells.size() && table->separator == ',' && !is_fcsv) {
      refuse_line(
          path, row.line,
          fmt::format("it has {} cells under {} headings. With decimal commas, separate the cells by semicolons.",
                      row.cells.size(), header.cells.size()));
    }
    file.header.resize(std::max(file.header.size(), row.cells.size()));
  }
  for (Row& row : rows) {
    Double3& point = file.points.emplace_back();
    for (int axis = 0; axis < 3; ++axis) {
      const std::string_view cell = row[columns.index[axis]];
      const std::optional<double> value = style.read(cell);
      if (!value || std::abs(*value) > 1e15) {
        const char* cause =
            cell.empty() ? "is empty. Fill it in, or remove the row"
            : !value && NumberStyle::is_number(cell)
                ? "could have a decimal mark or a thousands mark. Write the numbers with decimal points only"
                : "is not a coordinate";
        refuse_line(path, row.line, fmt::format("'{:.40}' in column {} {}.", cell, header[columns.index[axis]], cause));
      }
      point[axis] = *value * columns.scale[axis];
    }
    row.cells.resize(file.header.size());
    file.rows.push_back(std::move(row.cells));
  }
  if (ends_with_sum(file.points)) {
    file.warnings.push_back(fmt::format("{}: line {} is the sum of the rows above it. Remove it unless it is a point.",
                                        path.string(), rows.back().line));
  }
  return file;
}

std::string format_point_table(const PointFile& file) {
  std::string text = std::string(file.has_byte_order_mark ? kByteOrderMark : "") + csv_line(file.header);
  for (std::size_t index = 0; index < file.rows.size(); ++index) {
    Cells cells = file.rows[index];
    const Double3 written = file.points[index] / file.column_scale + 0.0;
    for (int axis = 0; axis < 3; ++axis) cells[file.coordinate_columns[axis]] = fmt::format("{:.10g}", written[axis]);
    text += csv_line(cells);
  }
  return text;
}

}  // namespace volmatch::io
