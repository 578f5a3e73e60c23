// The scalar types that a voxel can have.
#pragma once

#include "core/geometry/vector.h"

namespace volmatch {

enum class PixelType { kUint8, kInt8, kUint16, kInt16, kUint32, kInt32, kUint64, kInt64, kFloat32, kFloat64 };

/// Calls `visitor` with a zero of that type.
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
template <class Visitor>
VM_INLINE decltype(auto) visit_type(PixelType type, Visitor&& visitor) {
  // clang-format off
  switch (type) {
    case PixelType::kUint8: return visitor(std::uint8_t{});
    case PixelType::kInt8: return visitor(std::int8_t{});
    case PixelType::kUint16: return visitor(std::uint16_t{});
    case PixelType::kInt16: return visitor(std::int16_t{});
    case PixelType::kUint32: return visitor(std::uint32_t{});
    case PixelType::kInt32: return visitor(std::int32_t{});
    case PixelType::kUint64: return visitor(std::uint64_t{});
    case PixelType::kInt64: return visitor(std::int64_t{});
    case PixelType::kFloat32: return visitor(0.0F);
    default: return visitor(0.0);
  }
  // clang-format on
}

inline int size_of(PixelType type) {
  return visit_type(type, [](auto zero) { return int(sizeof(zero)); });
}

inline bool is_integer(PixelType type) { return type < PixelType::kFloat32; }

inline const char* name_of(PixelType type) {
  constexpr const char* kNames[] = {"uint8", "int8",   "uint16", "int16",   "uint32",
                                    "int32", "uint64", "int64",  "float32", "float64"};
  return kNames[int(type)];
}

}  // namespace volmatch
