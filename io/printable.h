// File names and the text in headers can hold any bytes.
#pragma once

#include <string>
#include <string_view>

namespace volmatch::io {

/// Valid UTF-8 that cannot steer a terminal. Each control character, and each byte that is no UTF-8, becomes a "?".
std::string printable(std::string_view text);

/// Likewise, but line breaks stay.
std::string printable_lines(std::string_view text);

}  // namespace volmatch::io
