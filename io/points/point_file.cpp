#include "io/points/point_file.h"

#include <algorithm>

#include "core/errors.h"
#include "io/file_names.h"
#include "io/output_file.h"
#include "io/points/point_formats.h"
#include "io/table/text_file.h"

namespace volmatch::io {
namespace {

bool looks_like_mesh(std::string_view text) {
  const std::string_view first = text.substr(0, text.find_first_of("\r\n"));
  // An OBJ file has at least three vertices before a face.
  std::size_t at = 0;
  for (const char* start : {"\nv ", "\nv ", "\nf "}) at = at == text.npos ? at : text.find(start, at + 1);
  return at != text.npos || first == "ply" || first == "OFF" || first.starts_with("# vtk DataFile") ||
         (first.starts_with("solid") && text.find("facet normal") != text.npos);
}

[[noreturn]] void refuse_mesh(const std::filesystem::path& path) {
  throw InputError(
      path.string(),
      ": it is a mesh, whose faces would be lost. Map a list of its vertices:\n"
      "python3 -c \"import meshio, numpy; numpy.savetxt('OUT.csv', meshio.read('IN').points, delimiter=',')\"");
}

}  // namespace

void PointFile::set_column(const std::string& name, const Cells& values) {
  const std::size_t column = std::ranges::find(header, name) - header.begin();
  if (column == header.size()) header.push_back(name);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows[row].resize(header.size());
    rows[row][column] = values[row];
  }
}

PointFile read_points(const std::filesystem::path& path, LengthUnit unit, bool has_grid) {
  if (has_mesh_extension(path)) refuse_mesh(path);
  const std::string text = read_text(path);
  if (looks_like_mesh(text)) refuse_mesh(path);
  PointFile file =
      has_extension(path, {".json"}) ? parse_markups(text, path, unit) : parse_point_table(text, path, unit, has_grid);
  if (file.points.empty()) throw InputError(path.string() + ": it holds no points.");
  return file;
}

void check_points_output(const std::filesystem::path& path) {
  if (has_mesh_extension(path) ||
      has_extension(path, {".fcsv", ".xlsx", ".xls", ".ods", ".nrrd", ".nii", ".nii.gz", ".mha", ".vti"})) {
    throw UsageError(path.string() + ": points are not written in this format. End the name with .csv or .mrk.json.");
  }
  check_writable(path);
}

void write_points(const std::filesystem::path& path, const PointFile& file, LengthUnit unit) {
  write_text(path, has_extension(path, {".json"}) ? format_markups(file, unit) : format_point_table(file));
}

}  // namespace volmatch::io
