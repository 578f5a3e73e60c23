// Units of length as headers and headings spell them.
#pragma once

#include <optional>
#include <string>

#include "core/geometry/grid.h"

namespace volmatch::io {

/// In any letter case, and also in the plural.
std::optional<LengthUnit> unit_named(const std::string& text);

}  // namespace volmatch::io
