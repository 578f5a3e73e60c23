// Formats that are not read, each refused by name and with a way to convert it.
#pragma once

#include <filesystem>
#include <string_view>

namespace volmatch::io {

[[noreturn]] void refuse_for_nibabel(std::string_view cause);

/// For a file that no reader takes.
[[noreturn]] void refuse_unknown(const std::filesystem::path& file);

}  // namespace volmatch::io
