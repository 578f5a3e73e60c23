#include "io/file_names.h"

#include <algorithm>
#include <cctype>
#include <utility>

namespace volmatch::io {
namespace {

/// The name with every number padded to one width, so that text order is number order.
std::string natural_key(const std::string& name) {
  constexpr std::size_t kWidth = 32;
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    if (digits > 0) key.append(kWidth - std::min(digits, kWidth), '0');
    const std::size_t taken = std::max<std::size_t>(digits, 1);
    key.append(name, at, taken);
    at += taken;
  }
  return lower_case(key);
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = char(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

bool has_extension(const std::filesystem::path& path, std::initializer_list<std::string_view> extensions) {
  const std::string name = lower_case(path.filename().string());
  return std::ranges::any_of(extensions, [&](std::string_view extension) { return name.ends_with(extension); });
}

std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder) {
  std::vector<std::pair<std::string, std::filesystem::path>> keyed;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with('.') && !entry.is_directory()) keyed.emplace_back(natural_key(name), entry.path());
  }
  std::sort(keyed.begin(), keyed.end());
  std::vector<std::filesystem::path> files;
  files.reserve(keyed.size());
  for (auto& [key, path] : keyed) files.push_back(std::move(path));
  return files;
}

}  // namespace volmatch::io
