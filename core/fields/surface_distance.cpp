#include "core/fields/surface_distance.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_for_each.h>
#include <tbb/parallel_invoke.h>

#include <nanoflann.hpp>
#include <numeric>

#include "core/compute/view.h"
#include "core/fields/sampling.h"
#include "core/fields/tally.h"

namespace volmatch {
namespace {

/// With the members that nanoflann asks for.
struct Surface {
  std::vector<std::array<double, 3>> points;

  std::size_t kdtree_get_point_count() const { return points.size(); }
  double kdtree_get_pt(std::size_t index, std::size_t axis) const { return points[index][axis]; }
  template <class Bounds>
  bool kdtree_get_bbox(Bounds& /*bounds*/) const {
    return false;
  }
};

std::map<Label, Surface> surfaces_of(const Volume& map) {
  const Regions regions = number_regions(map);
  const auto number_at = whole<std::uint16_t>(regions.numbers);
  const Int3 size = map.grid.size;
  std::vector<std::vector<Int3>> slices(size.z);
  tbb::parallel_for(0, size.z, [&](int z) {
    for (Int3 at{0, 0, z}; at.y < size.y; ++at.y) {
      for (at.x = 0; at.x < size.x; ++at.x) {
        const int number = number_at(at);
        if (number == 0) continue;
        bool is_inner = number_at.holds(at - 1, at + 1);
        VM_UNROLL
        for (int face = 0; face < 6; ++face) is_inner = is_inner && number_at(at + face_step(face)) == number;
        if (!is_inner) slices[z].push_back(at);
      }
    }
  });
  std::vector<Surface> surfaces(regions.labels.size());
  for (const std::vector<Int3>& slice : slices) {
    for (const Int3 at : slice) {
      const Double3 point = map.grid.physical_from_index.linear * at.as<double>();
      surfaces[number_at(at) - 1].points.push_back({point.x, point.y, point.z});
    }
  }
  std::map<Label, Surface> by_label;
  for (std::size_t index = 0; index < surfaces.size(); ++index) {
    if (!surfaces[index].points.empty()) by_label[regions.labels[index]] = std::move(surfaces[index]);
  }
  return by_label;
}

/// A tree of points is exact on sheared grids too, and costs nothing for the space between them.
void measure(const Surface& from, const Surface& to, std::span<double> distances) {
  const nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, Surface>, Surface, 3, std::size_t>
      tree(3, to, {24});
  tbb::parallel_for(std::size_t{0}, from.points.size(), [&](std::size_t index) {
    std::size_t nearest = 0;
    tree.knnSearch(from.points[index].data(), 1, &nearest, &distances[index]);
    distances[index] = std::sqrt(distances[index]);
  });
}

}  // namespace

std::map<Label, SurfaceDistance> surface_distances(const Volume& a, const Volume& b) {
  const std::map<Label, Surface> in_a = surfaces_of(a), in_b = surfaces_of(b);
  std::map<Label, SurfaceDistance> found;
  for (const auto& [label, surface] : in_a) {
    if (in_b.contains(label)) found[label] = {};
  }
  tbb::parallel_for_each(found, [&](auto& entry) {
    const Surface &first = in_a.at(entry.first), &second = in_b.at(entry.first);
    std::vector<double> distances(first.points.size() + second.points.size());
    tbb::parallel_invoke([&] { measure(first, second, std::span(distances).first(first.points.size())); },
                         [&] { measure(second, first, std::span(distances).last(second.points.size())); });
    const double mean = std::accumulate(distances.begin(), distances.end(), 0.0) / double(distances.size());
    entry.second = {mean, quantile(distances, 0.95), quantile(distances, 1)};
  });
  return found;
}

}  // namespace volmatch
