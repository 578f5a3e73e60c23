// What ImageJ, OME and tifffile say about a stack in the first page's description.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "core/geometry/vector.h"

namespace volmatch::io {

struct TiffDescription {
  /// Who wrote it, if known.
  std::string dialect{};
  /// How many pages there should be, if stated.
  std::optional<double> images{};
  double channels = 1;
  double frames = 1;
  std::optional<Double3> spacing{};
  bool slice_spacing_is_stated = false;
  std::array<std::string, 3> units{};
  /// ImageJ stores int16 as uint16 plus 32768.
  bool is_shifted_int16 = false;
};

/// `pixels_per_unit` is from the resolution tags, or 0.
TiffDescription parse_tiff_description(const std::string& text, std::array<double, 2> pixels_per_unit);

}  // namespace volmatch::io
