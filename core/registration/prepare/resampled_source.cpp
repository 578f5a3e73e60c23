#include "core/registration/prepare/resampled_source.h"

#include "core/compute/view.h"
#include "core/geometry/interpolate.h"
#include "core/geometry/reach.h"
#include "core/geometry/tiling.h"

namespace volmatch {

ArrayRef ResampledSource::read(const Box& box, HostMemory& buffer) const {
  const Grid& own = source_.grid();
  const Box reached = reached_box(grid_.cropped(box), std::identity(), own, Int3::all(2));
  HostMemory own_buffer;
  const ArrayRef values = source_.read(reached, own_buffer);
  const Affine own_from_voxel = grid_.index_in(own);
  buffer.resize(count(box.size) * sizeof(float));
  auto* const resampled = reinterpret_cast<float*>(buffer.data());
  for_each_row(box.size, [&](Int3 at) {
    for (; at.x < box.size.x; ++at.x) {
      const Double3 place = own_from_voxel((box.first + at).as<double>());
      const bool is_covered = least(lesser(place, (own.size - 1).as<double>() - place)) >= -0.5;
      resampled[offset_of(at, box.size)] =
          is_covered ? float(interpolate_linear(place - reached.first.as<double>(), reached.size, values)) : kMissing;
    }
  });
  return ArrayRef::packed(resampled, type(), box.size);
}

}  // namespace volmatch
