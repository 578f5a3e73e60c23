// The text of a list or a table that a user made.
#pragma once

#include <filesystem>
#include <string>

namespace volmatch::io {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// The file's bytes, in UTF-8 or any other superset of ASCII. Throws InputError.
std::string read_text(const std::filesystem::path& path);

/// Without spaces, non-breaking ones included, at either end.
std::string_view trimmed(std::string_view text);

}  // namespace volmatch::io
