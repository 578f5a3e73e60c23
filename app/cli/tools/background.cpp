#include "app/cli/tools/background.h"

#include <fmt/format.h>

namespace volmatch::app {

void BackgroundOption::declare(Arguments& arguments, const std::string& help) {
  arguments.number("--background", "V", value_, -1e30, 1e30, help);
}

void BackgroundOption::check(PixelType type) const {
  const bool can_hold = visit_type(type, [this]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    return value_ >= double(Limits::lowest()) && value_ <= double(Limits::max()) &&
           (!Limits::is_integer || value_ == std::round(value_));
  });
  if (value() && !can_hold)
    throw UsageError(fmt::format("--background: {} voxels cannot hold {}", name_of(type), value_));
}

}  // namespace volmatch::app
