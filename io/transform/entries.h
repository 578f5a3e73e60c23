// The names and numbers in a transform file, in ITK's terms. ITK's own readers take a truncated file for the identity.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/geometry/grid.h"

namespace volmatch::io {

struct TransformEntry {
  /// Such as "AffineTransform_double_3_3".
  std::string kind;
  std::vector<double> parameters{};
  std::optional<std::vector<double>> fixed_parameters{};
};

struct TransformEntries {
  /// If there are several, the first is a composite, and the last acts first.
  std::vector<TransformEntry> entries;
  /// What follows kUnitComment. ITK's formats state no unit.
  std::string unit{};
  /// That of the fixed volume, which elastix states.
  std::optional<Grid> grid{};
};

constexpr std::string_view kUnitComment = "#Length unit:";

/// From ITK's text, MATLAB 4 or HDF5, or from elastix's. The content tells which. No entries if it is none.
TransformEntries read_transform_entries(const std::filesystem::path& path);

/// Itself, and the files that it names.
std::vector<std::filesystem::path> files_of_transform(const std::filesystem::path& path);

/// ITK's fixed parameters for a grid are the size, the origin, the spacing and the rows of the direction matrix.
/// Nothing if these are not that.
std::optional<Grid> grid_of_parameters(const std::vector<double>& fixed);

/// Throws DeviceError if there is no room to parse so much.
std::string whole_transform_file(const std::filesystem::path& path);

/// Removes the first line from `text`, and returns it without the blanks and the byte order mark before it.
std::string_view take_line(std::string_view& text);

std::string without_blanks(std::string_view text);

/// The numbers between blanks, up to the first word that is none.
std::vector<double> leading_numbers(std::string_view text);

}  // namespace volmatch::io
