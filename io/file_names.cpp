#include "io/file_names.h"

#include <algorithm>
#include <cctype>
#include <tuple>

namespace volmatch::io {

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = char(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

bool has_extension(const std::filesystem::path& path, std::initializer_list<std::string_view> extensions) {
  const std::string name = lower_case(path.filename().string());
  return std::ranges::any_of(extensions, [&](std::string_view extension) { return name.ends_with(extension); });
}

bool has_volume_extension(const std::filesystem::path& path) {
  return has_tiff_extension(path) || has_extension(path, {".nrrd", ".nhdr", ".nii", ".nii.gz", ".mha", ".mhd", ".hdr",
                                                          ".hdr.gz", ".img", ".img.gz", ".dcm", ".vti"});
}

std::filesystem::path with_forward_slashes(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path;
}

NumberedName split_numbers(std::string_view name) {
  NumberedName split;
  for (const char letter : lower_case(name)) {
    const bool is_digit = letter >= '0' && letter <= '9';
    if (!is_digit) {
      split.pattern += letter;
    } else if (split.pattern.ends_with('0')) {
      split.numbers.back() = split.numbers.back() * 10 + (letter - '0');
    } else {
      split.pattern += '0';
      split.numbers.push_back(letter - '0');
    }
  }
  return split;
}

std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder) {
  std::vector<std::tuple<std::string, std::vector<double>, std::filesystem::path>> keyed;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with('.') || entry.is_directory() || entry.is_other()) continue;
    const auto [pattern, numbers] = split_numbers(entry.path().stem().string());
    keyed.emplace_back(pattern, numbers, entry.path());
  }
  std::sort(keyed.begin(), keyed.end());
  std::vector<std::filesystem::path> files;
  files.reserve(keyed.size());
  for (auto& [pattern, numbers, path] : keyed) files.push_back(std::move(path));
  return files;
}

}  // namespace volmatch::io
