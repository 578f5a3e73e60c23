// Pictures in the form that a web page can hold.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace volmatch::report {

/// Grey pixels, row by row. Throws OutputError.
std::string jpeg_in_base64(const std::vector<std::uint8_t>& pixels, int width);

}  // namespace volmatch::report
