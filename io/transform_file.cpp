#include "io/transform_file.h"

#include "io/file_names.h"
#include "io/output_file.h"
#include "io/read/dicom/search.h"
#include "io/read/refusal.h"
#include "io/transform/dicom_registration.h"
#include "io/transform/entries.h"
#include "io/transform/itk_classes.h"
#include "io/unit_names.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

void check_format(const fs::path& path, const DicomPair& dicom) {
  if (has_dicom_extension(path)) return require_dicom_pair(path, dicom);
  if (names_transform_output(path)) return;
  throw UsageError(path.string(), ": this is no format for a linear transform. End the name with .tfm, .txt or .dcm.");
}

}  // namespace

bool is_transform_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && (has_dicom_extension(path) || !has_volume_extension(path));
}

bool names_transform_output(const fs::path& path) { return has_extension(path, {".tfm", ".txt"}); }

StoredTransform read_transform(const fs::path& path) try {
  require_file(path);
  if (is_dicom(path)) return read_dicom_registration(path);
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

void check_transform_output(const fs::path& path, const DicomPair& dicom) {
  check_format(path, dicom);
  check_writable(path);
}

void write_transform(const fs::path& path, const Affine& moving_from_fixed, LengthUnit unit, const DicomPair& dicom) {
  check_format(path, dicom);
  if (has_dicom_extension(path)) return write_text(path, rigid_registration(moving_from_fixed, dicom));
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
