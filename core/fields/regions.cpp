#include "core/fields/regions.h"

#include <algorithm>
#include <set>

#include "core/geometry/tiling.h"

namespace volmatch {
namespace {

template <class T>
bool is_marked(T value) {
  return value != 0 && std::isfinite(value);
}

/// Empty if the values are no labels.
template <class T>
std::vector<T> labels_in(std::span<const T> values) {
  std::set<T> labels;
  T previous = 0;
  for (const T value : values) {
    if (value == previous || !is_marked(value)) continue;
    labels.insert(previous = value);
    if (!is_label(value) || labels.size() > kMostLabels) return {};
  }
  return {labels.begin(), labels.end()};
}

}  // namespace

Regions number_regions(const Volume& map) {
  const Int3 size = map.grid.size;
  Regions regions{Volume(map.grid, PixelType::kUint16), {1}};
  map.visit([&]<class T>(std::span<const T> values) {
    const std::vector<T> labels = labels_in(values);
    if (!labels.empty()) regions.labels.assign(labels.begin(), labels.end());
    for_each_row(size, [&](Int3 row) {
      std::uint16_t* numbers = &regions.numbers.as<std::uint16_t>()[offset_of(row, size)];
      T previous = 0;
      std::uint16_t number = 0;
      for (const T value : values.subspan(offset_of(row, size), size.x)) {
        if (value != previous)
          number = is_marked(value) ? 1 + (std::ranges::lower_bound(labels, value) - labels.begin()) : 0;
        previous = value;
        *numbers++ = number;
      }
    });
  });
  return regions;
}

}  // namespace volmatch
