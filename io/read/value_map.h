// From the numbers that a file stores to the values that they stand for.
#pragma once

#include <memory>
#include <vector>

#include "core/pixel_type.h"

namespace volmatch::io {

/// slope · stored + intercept is the value or, if there is a table, its place in that. The table's ends go on for ever.
struct ValueMap {
  double slope = 1;
  double intercept = 0;
  std::shared_ptr<const std::vector<float>> table{};

  bool operator==(const ValueMap&) const = default;
};

/// What values can come of stored numbers.
class PossibleValues {
 public:
  /// Adds those of any number of `type` that has only `bits` in use.
  void include(const ValueMap& map, PixelType type, int bits);
  /// `stored` if it holds them all, or else the smallest type that does.
  PixelType type(PixelType stored) const;

 private:
  double low_ = 0;
  double high_ = 0;
  bool are_whole_ = true;
};

}  // namespace volmatch::io
