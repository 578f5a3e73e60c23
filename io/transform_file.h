// Transform files of ITK, ANTs and elastix. The map takes a fixed point to its moving point, in LPS.
#pragma once

#include <filesystem>
#include <optional>
#include <variant>
#include <vector>

#include "core/volume.h"

namespace volmatch::io {

/// A linear map or a field.
using TransformPart = std::variant<Affine, Volume>;

struct StoredTransform {
  /// In the order in which they act.
  std::vector<TransformPart> parts;
  /// Most files state none, and are in that of the volumes that were registered.
  std::optional<LengthUnit> unit;
};

/// Whether it is for `read_transform`. A field in a volume's format is not.
bool is_transform_file(const std::filesystem::path& path);

/// Throws InputError.
StoredTransform read_transform(const std::filesystem::path& path);

/// Whether `write_transform` takes a name with this ending.
bool names_transform_output(const std::filesystem::path& path);

/// Throws what `write_transform` would for this name and place.
void check_transform_output(const std::filesystem::path& path);

/// Throws OutputError.
void write_transform(const std::filesystem::path& path, const Affine& moving_from_fixed, LengthUnit unit = {});

}  // namespace volmatch::io
