#include "io/points/point_file.h"

#include <algorithm>

#include "core/errors.h"
#include "io/file_names.h"
#include "io/output_file.h"
#include "io/points/point_formats.h"
#include "io/table/text_file.h"

namespace volmatch::io {

void PointFile::set_column(const std::string& name, const Cells& values) {
  const std::size_t column = std::ranges::find(header, name) - header.begin();
  if (column == header.size()) header.push_back(name);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows[row].resize(header.size());
    rows[row][column] = values[row];
  }
}

PointFile read_points(const std::filesystem::path& path, LengthUnit unit) {
  const std::string text = read_text(path);
  PointFile file =
      has_extension(path, {".json"}) ? parse_markups(text, path, unit) : parse_point_table(text, path, unit);
  if (file.points.empty()) throw InputError(path.string() + ": it holds no points.");
  return file;
}

void check_points_output(const std::filesystem::path& path) {
  if (has_extension(path, {".fcsv", ".xlsx", ".xls", ".ods", ".nrrd", ".nii", ".nii.gz", ".mha"})) {
    throw UsageError(path.string() + ": points are not written in this format. End the name with .csv or .mrk.json.");
  }
  check_writable(path);
}

void write_points(const std::filesystem::path& path, const PointFile& file, LengthUnit unit) {
  write_text(path, has_extension(path, {".json"}) ? format_markups(file, unit) : format_point_table(file));
}

}  // namespace volmatch::io
