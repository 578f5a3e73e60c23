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

/// A folder's entries, less hidden ones and folders, with s2 before s10.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder);

}  // namespace volmatch::io
