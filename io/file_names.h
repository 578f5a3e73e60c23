// File names as people give them: in any case, and numbered without padding.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace volmatch::io {

std::string lower_case(std::string_view text);

/// `extensions` are in lower case, with their dots.
bool has_extension(const std::filesystem::path& path, std::initializer_list<std::string_view> extensions);

inline bool has_tiff_extension(const std::filesystem::path& path) {
  return has_extension(path, {".tif", ".tiff", ".btf", ".tf8"});
}

inline bool has_dicom_extension(const std::filesystem::path& path) { return has_extension(path, {".dcm"}); }

/// A shell completes the name of a folder with a slash.
inline std::filesystem::path without_final_slash(const std::filesystem::path& path) {
  return path.has_filename() ? path : path.parent_path();
}

inline bool has_zarr_extension(const std::filesystem::path& path) {
  return has_extension(without_final_slash(path), {".zarr"});
}

inline bool has_mesh_extension(const std::filesystem::path& path) {
  return has_extension(path, {".obj", ".stl", ".ply", ".off", ".vtk", ".vtp", ".vtu", ".gii", ".msh", ".glb", ".gltf"});
}

bool has_volume_extension(const std::filesystem::path& path);

/// For a path that a file states, which may have been written on Windows.
std::filesystem::path with_forward_slashes(std::string path);

/// "s12_c3" is the pattern "s0_c0" with the numbers 12 and 3.
struct NumberedName {
  std::string pattern;
  std::vector<double> numbers;
};

NumberedName split_numbers(std::string_view name);

/// A folder's files, less hidden ones, with s2 before s10.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder);

}  // namespace volmatch::io
