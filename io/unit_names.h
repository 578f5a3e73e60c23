// Units of length and of time as headers and headings spell them.
#pragma once

#include <optional>
#include <string>

#include "core/geometry/grid.h"

namespace volmatch::io {

/// In any letter case, and also in the plural.
std::optional<LengthUnit> unit_named(const std::string& text);

/// A unit of length as OME-XML and OME-Zarr spell it.
struct OmeUnit {
  LengthUnit unit;
  const char *symbol, *name;
};

/// The same unit or, if OME has no name for it, millimetres.
OmeUnit ome_unit(LengthUnit unit);

/// 0 for what is no time step. With no unit it is in seconds, unless it is the 1 that writers put for want of any.
double in_seconds(double step, const std::string& unit);

}  // namespace volmatch::io
