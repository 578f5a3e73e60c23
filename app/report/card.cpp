#include "app/report/card.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/report/middle_planes.h"
#include "core/fields/point_map.h"

namespace volmatch::report {
namespace {

/// The pixels along the volume's longest side.
constexpr int kCardPixels = 240;
/// The pixels from one line of the grid to the next.
constexpr double kCardLinePitch = 16;

/// For each pixel: the displacement's length, and how much of it a line covers, from 0 to 1.
struct DrawnMap {
  std::vector<double> lengths, lines;
};

DrawnMap draw_map(const PointMap& map, const Grid& grid, const MiddlePlane& plane) {
  const Affine index_from_point = grid.index_from_physical();
  DrawnMap drawn;
  for (const Double3 index : plane.indices) {
    const Double3 point = grid.physical_from_index(index), moved = map.forward(point).place;
    const Double3 pixel = index_from_point(moved) / plane.voxels_in_pixel;
    const auto to_line = [&](int axis) { return std::abs(std::remainder(pixel[axis], kCardLinePitch)); };
    drawn.lengths.push_back(length(moved - point));
    drawn.lines.push_back(greater(0.0, 1 - lesser(to_line(plane.across), to_line(plane.down))));
  }
  return drawn;
}

std::string card_pictures(const Transform& transform, const Grid& fixed) {
  constexpr double kLightestGrey = 190, kWhite = 255;
  const PointMap map(transform);
  const std::vector<MiddlePlane> planes = middle_planes(fixed, kCardPixels);
  std::vector<DrawnMap> drawn;
  double longest = 0;
  for (const MiddlePlane& plane : planes)
    longest = greater(longest, std::ranges::max(drawn.emplace_back(draw_map(map, fixed, plane)).lengths));
  std::string html;
  for (std::size_t index = 0; index < planes.size(); ++index) {
    const auto& [lengths, lines] = drawn[index];
    std::vector<std::uint8_t> pixels(lengths.size());
    for (std::size_t at = 0; at < pixels.size(); ++at)
      pixels[at] = std::uint8_t(std::lerp(longest > 0 ? kLightestGrey * lengths[at] / longest : 0, kWhite, lines[at]));
    html += planes[index].as_image(pixels);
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
