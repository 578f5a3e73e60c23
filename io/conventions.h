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
constexpr std::array<std::string_view, 10> kVtkTypes = {"UInt8", "Int8",   "UInt16", "Int16",   "UInt32",
                                                        "Int32", "UInt64", "Int64",  "Float32", "Float64"};
constexpr const char* kVtkZlib = "vtkZLibDataCompressor";
/// VTK has no units, so a string of this name in the field data states it.
constexpr const char* kVtkUnitArray = "length_unit";
/// Of a field's values, where a format has names.
constexpr const char* kDisplacementName = "displacement";

/// ITK rescales a NIfTI file whose unit code is not millimetres, but no other format. So that outputs overlay their
/// inputs, other units follow this text in the description instead.
constexpr std::string_view kNiftiUnitPrefix = "length unit: ";

}  // namespace volmatch::io
