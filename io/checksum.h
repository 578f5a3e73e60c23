// Tells whether files are still what they were.
#pragma once

#include <filesystem>
#include <string>

namespace volmatch::io {

/// XXH3 in 16 hexadecimal digits, as `xxhsum -H3` prints it.
std::string checksum_of_text(std::string_view text);

/// Likewise. Empty if the file cannot be read.
std::string checksum_of_file(const std::filesystem::path& path);

}  // namespace volmatch::io
