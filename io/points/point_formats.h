// The formats behind point_file.h.
#pragma once

#include "io/points/point_file.h"

namespace volmatch::io {

PointFile parse_point_table(std::string_view text, const std::filesystem::path& path, LengthUnit unit, bool has_grid);
std::string format_point_table(const PointFile& file);

PointFile parse_markups(const std::string& text, const std::filesystem::path& path, LengthUnit unit);
std::string format_markups(const PointFile& file, LengthUnit unit);

}  // namespace volmatch::io
