// The names and numbers in a transform file, in ITK's terms. ITK's own readers take a truncated file for the identity.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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
};

constexpr std::string_view kUnitComment = "#Length unit:";

/// From ITK's text, MATLAB 4 or HDF5, or from elastix's text. The content tells which. No entries if it is none.
TransformEntries read_transform_entries(const std::filesystem::path& path);

/// The numbers between blanks, up to the first word that is none.
std::vector<double> leading_numbers(std::string_view text);

}  // namespace volmatch::io
