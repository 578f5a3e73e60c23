#include "io/read/destination.h"

#include <algorithm>
#include <cstring>

namespace volmatch::io {

void Destination::put(std::span<const std::byte> stored, PixelType type, const ValueMap& map, std::int64_t first_voxel,
                      int stride) const {
  const std::int64_t count = divide_up(std::ssize(stored) / size_of(type), std::int64_t{stride});
  const std::int64_t components = volume->components;
  visit_type(type, [&]<class Stored>(Stored) {
    const auto write_as = [&]<class Target>(auto&& convert, Target) {
      Target* target = volume->as<Target>().data() + first_voxel * components + component;
      const std::byte* source = stored.data();
      const auto write = [=](std::int64_t at, std::int64_t from_step, std::int64_t to_step) {
        Stored number;
        std::memcpy(&number, source + at * from_step * sizeof(number), sizeof(number));
        target[at * to_step] = Target(convert(number));
      };
      // Only this loop can be vectorised.
      if (stride == 1 && components == 1) {
        for (std::int64_t at = 0; at < count; ++at) write(at, 1, 1);
      } else {
        for (std::int64_t at = 0; at < count; ++at) write(at, stride, components);
      }
    };
    const auto rescaled = [slope = map.slope, intercept = map.intercept](Stored number) {
      return double(number) * slope + intercept;
    };
    if (map.table) {
      std::vector<float> values(count);
      for (std::int64_t at = 0; at < count; ++at) {
        Stored number;
        std::memcpy(&number, &stored[at * stride * sizeof(number)], sizeof(number));
        values[at] = (*map.table)[std::size_t(std::clamp(rescaled(number), 0.0, double(map.table->size() - 1)))];
      }
      put(std::as_bytes(std::span(values)), PixelType::kFloat32, {}, first_voxel);
    } else if (type == volume->type && map == ValueMap{}) {
      write_as(std::identity{}, Stored{});
    } else {
      visit_type(volume->type, [&](auto zero) { write_as(rescaled, zero); });
    }
  });
}

}  // namespace volmatch::io
