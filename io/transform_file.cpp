#include "io/transform_file.h"

#include "io/file_names.h"
#include "io/output_file.h"
#include "io/read/refusal.h"
#include "io/transform/entries.h"
#include "io/transform/itk_classes.h"
#include "io/unit_names.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

void check_extension(const fs::path& path) {
  if (names_transform_output(path)) return;
  throw UsageError(fmt::format("{}: transforms are written as text. End the name with .tfm or .txt.", path.string()));
}

}  // namespace

bool is_transform_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && !has_volume_extension(path);
}

bool names_transform_output(const fs::path& path) { return has_extension(path, {".tfm", ".txt"}); }

StoredTransform read_transform(const fs::path& path) try {
  require_file(path);
  const TransformEntries file = read_transform_entries(path);
  StoredTransform stored = transform_of_entries(file.entries);
  stored.unit = unit_named(file.unit);
  if (file.grid) stored.grid = file.grid;
  return stored;
} catch (...) {
  rethrow_naming(path);
}

std::vector<fs::path> transform_files_of(const fs::path& path) try {
  require_file(path);
  return files_of_transform(path);
} catch (...) {
  rethrow_naming(path);
}

void check_transform_output(const fs::path& path) {
  check_extension(path);
  check_writable(path);
}

void write_transform(const fs::path& path, const Affine& moving_from_fixed, LengthUnit unit) {
  check_extension(path);
  const Mat3<double> rows = moving_from_fixed.linear.transposed();
  std::string text = "#Insight Transform File V1.0\n#Transform 0\nTransform: AffineTransform_double_3_3\nParameters:";
  for (const Double3& v : {rows.x, rows.y, rows.z, moving_from_fixed.offset}) {
    text += fmt::format(" {} {} {}", v.x, v.y, v.z);
  }
  text += "\nFixedParameters: 0 0 0\n";
  if (unit.is_physical() && unit.millimetres != 1) text += fmt::format("{} {}\n", kUnitComment, unit.name());
  write_text(path, text);
}

}  // namespace volmatch::io
