#include "core/fields/sampling.h"

namespace volmatch {

double value_between(const Volume& image, Double3 index) {
  const Int3 size = image.grid.size;
  return visit_type(image.type, [&]<class T>(T) {
    const auto* values = reinterpret_cast<const T*>(image.memory.data());
    return interpolate_linear(index, size, [&](Int3 at) { return double(values[offset_of(at, size)]); });
  });
}

}  // namespace volmatch
