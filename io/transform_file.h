// Transform files of ITK, ANTs and elastix, and DICOM's registration objects. The map takes a fixed point to its moving
// point, in LPS.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <variant>
#include <vector>

#include "core/fields/formula.h"
#include "core/volume.h"
#include "io/dicom_identity.h"

namespace volmatch::io {

/// A linear map, a field, or a formula such as a B-spline.
using TransformPart = std::variant<Affine, Volume, Formula>;

struct StoredTransform {
  /// In the order in which they act.
  std::vector<TransformPart> parts;
  /// Most files state none, and are in that of the volumes that were registered.
  std::optional<LengthUnit> unit{};
  /// The grid that the file gives for the results of a transform that is not linear, if any.
  std::optional<Grid> grid{};
  /// The UIDs of the DICOM frames of reference from which and to which it leads. Empty if it names none.
  std::array<std::string, 2> frames_of_reference{};
  /// For the user, or empty.
  std::string warning{};
};

/// Whether it is for `read_transform`. A field in a volume's format is not.
bool is_transform_file(const std::filesystem::path& path);

/// Throws InputError.
StoredTransform read_transform(const std::filesystem::path& path);

/// Every file that `read_transform` opens: itself, and elastix's initial transforms. Throws InputError.
std::vector<std::filesystem::path> transform_files_of(const std::filesystem::path& path);

/// Whether the name's ending is only for linear transforms. A .dcm file can also hold a field.
bool names_transform_output(const std::filesystem::path& path);

/// Throws what `write_transform` would for this name and place.
void check_transform_output(const std::filesystem::path& path, const DicomPair& dicom = {});

/// Throws OutputError.
void write_transform(const std::filesystem::path& path, const Affine& moving_from_fixed, LengthUnit unit = {},
                     const DicomPair& dicom = {});

}  // namespace volmatch::io
