#include "io/read/value_map.h"

#include <algorithm>
#include <limits>

namespace volmatch::io {

void PossibleValues::include(const ValueMap& map, PixelType type, int bits) {
  const auto add = [this](double value) {
    low_ = std::min(low_, value);
    high_ = std::max(high_, value);
    are_whole_ = are_whole_ && value == std::round(value);
  };
  if (map.table) {
    std::ranges::for_each(*map.table, add);
    return;
  }
  const bool is_signed = visit_type(type, [](auto zero) { return std::is_signed_v<decltype(zero)>; });
  const double least_stored = is_signed ? -std::exp2(bits - 1) : 0;
  for (const double stored : {least_stored, least_stored + 1, least_stored + std::exp2(bits) - 1}) {
    add(stored * map.slope + map.intercept);
  }
  are_whole_ = are_whole_ && is_integer(type) && map.slope == std::round(map.slope);
}

PixelType PossibleValues::type(PixelType stored) const {
  if (!is_integer(stored)) return stored;
  for (const PixelType type : {stored, PixelType::kInt16, PixelType::kUint16, PixelType::kInt32}) {
    const auto holds = [&]<class T>(T) {
      return low_ >= double(std::numeric_limits<T>::lowest()) && high_ <= double(std::numeric_limits<T>::max());
    };
    if (are_whole_ && visit_type(type, holds)) return type;
  }
  return PixelType::kFloat32;
}

}  // namespace volmatch::io
