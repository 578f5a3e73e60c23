// What readers and writers of the formats must agree on.
#pragma once

#include <array>
#include <string_view>

#include "core/geometry/vector.h"

namespace volmatch::io {

/// Its own inverse.
constexpr Mat3<double> kLpsFromRas = Mat3<double>::diagonal({-1, -1, 1});

/// The codes of each PixelType, in its order.
constexpr std::array<int, 10> kNiftiTypes = {2, 256, 512, 4, 768, 8, 1280, 1024, 16, 64};

/// ITK rescales a NIfTI file whose unit code is not millimetres, but no other format. So that outputs overlay their
/// inputs, other units follow this text in the description instead.
constexpr std::string_view kNiftiUnitPrefix = "length unit: ";

}  // namespace volmatch::io
