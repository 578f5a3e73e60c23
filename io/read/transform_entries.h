// The names and numbers in an ITK transform file. ITK's own readers take a truncated one for the identity.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace volmatch::io {

struct TransformEntry {
  /// Such as "AffineTransform_double_3_3".
  std::string kind;
  std::vector<double> parameters{};
  std::optional<std::vector<double>> fixed_parameters{};
};

/// From text or, for a .mat name, from MATLAB 4 vectors. Empty if the file is neither.
std::vector<TransformEntry> read_transform_entries(const std::filesystem::path& path);

}  // namespace volmatch::io
