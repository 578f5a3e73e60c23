#include "app/report/card.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/report/jpeg.h"
#include "core/fields/point_map.h"

namespace volmatch::report {
namespace {

/// The pixels along the volume's longest side.
constexpr int kCardPixels = 240;
/// The pixels from one line of the grid to the next.
constexpr double kCardLinePitch = 16;

struct MiddlePlane {
  int width, height;
  /// For each pixel: the displacement's length, and how much of it a line covers, from 0 to 1.
  std::vector<double> lengths{}, lines{};
};

MiddlePlane middle_plane(const PointMap& map, const Grid& grid, int normal) {
  const int across = normal == 0 ? 1 : 0, down = normal == 2 ? 1 : 2;
  const Double3 extent = grid.size.as<double>() * grid.spacing();
  const Int3 pixels = greater((extent * (kCardPixels / greatest(extent))).as<int>(), Int3::all(1));
  const Double3 voxels_in_pixel = grid.size.as<double>() / pixels.as<double>();
  const Affine index_from_point = grid.index_from_physical();
  MiddlePlane plane{pixels[across], pixels[down]};
  Double3 index = (grid.size - 1).as<double>() / 2;
  for (int row = 0; row < plane.height; ++row) {
    // The third axis mostly leads to the head, which belongs at the top.
    index[down] = ((down == 2 ? plane.height - 1 - row : row) + 0.5) * voxels_in_pixel[down] - 0.5;
    for (int column = 0; column < plane.width; ++column) {
      index[across] = (column + 0.5) * voxels_in_pixel[across] - 0.5;
      const Double3 point = grid.physical_from_index(index), moved = map.forward(point).place;
      const Double3 pixel = index_from_point(moved) / voxels_in_pixel;
      const auto to_line = [&](int axis) { return std::abs(std::remainder(pixel[axis], kCardLinePitch)); };
      plane.lengths.push_back(length(moved - point));
      plane.lines.push_back(greater(0.0, 1 - lesser(to_line(across), to_line(down))));
    }
  }
  return plane;
}

std::string card_pictures(const Transform& transform, const Grid& fixed) {
  constexpr double kLightestGrey = 190, kWhite = 255;
  const PointMap map(transform);
  const MiddlePlane planes[] = {middle_plane(map, fixed, 2), middle_plane(map, fixed, 1), middle_plane(map, fixed, 0)};
  double longest = 0;
  for (const MiddlePlane& plane : planes) longest = greater(longest, std::ranges::max(plane.lengths));
  std::string html;
  for (const MiddlePlane& plane : planes) {
    std::vector<std::uint8_t> pixels(plane.lengths.size());
    for (std::size_t at = 0; at < pixels.size(); ++at) {
      const double grey = longest > 0 ? kLightestGrey * plane.lengths[at] / longest : 0;
      pixels[at] = std::uint8_t(std::lerp(grey, kWhite, plane.lines[at]));
    }
    html +=
        fmt::format(R"(<img alt="A middle plane" style="display:inline;margin:2px" src="data:image/jpeg;base64,{}">)",
                    jpeg_in_base64(pixels, plane.width));
  }
  return fmt::format(
      "<div>{}</div><p>The displacement in the three middle planes, from black for none to light grey for {:.3g} {}. "
      "The lines are a square grid in the moving volume.</p>",
      html, longest, fixed.unit.name());
}

}  // namespace

std::string card(const Facts& facts, const Transform* transform, const Grid& fixed) {
  return fmt::format(
      R"(<div><dl style="display:grid;grid-template-columns:max-content auto;gap:0 1em">{}</dl>{}</div>)",
      as_list(facts), transform != nullptr ? card_pictures(*transform, fixed) : "");
}

}  // namespace volmatch::report
