#include "app/report/middle_planes.h"

#include <fmt/format.h>

#include "app/report/jpeg.h"

namespace volmatch::report {

std::string MiddlePlane::as_image(const std::vector<std::uint8_t>& pixels) const {
  return fmt::format(R"(<img alt="A middle plane" style="display:inline;margin:2px" src="data:image/jpeg;base64,{}">)",
                     jpeg_in_base64(pixels, width));
}

std::vector<MiddlePlane> middle_planes(const Grid& grid, int pixels) {
  const Double3 extent = grid.size.as<double>() * grid.spacing();
  const Int3 size = greater((extent * (pixels / greatest(extent))).as<int>(), Int3::all(1));
  const Double3 voxels_in_pixel = grid.size.as<double>() / size.as<double>();
  std::vector<MiddlePlane> planes;
  for (const int normal : {2, 1, 0}) {
    const int across = normal == 0 ? 1 : 0, down = normal == 2 ? 1 : 2;
    MiddlePlane& plane = planes.emplace_back(MiddlePlane{across, down, size[across], voxels_in_pixel});
    Double3 index = (grid.size - 1).as<double>() / 2;
    for (int row = 0; row < size[down]; ++row) {
      // The third axis mostly leads to the head, which belongs at the top.
      index[down] = ((down == 2 ? size[down] - 1 - row : row) + 0.5) * voxels_in_pixel[down] - 0.5;
      for (int column = 0; column < plane.width; ++column) {
        index[across] = (column + 0.5) * voxels_in_pixel[across] - 0.5;
        plane.indices.push_back(index);
      }
    }
  }
  return planes;
}

}  // namespace volmatch::report
