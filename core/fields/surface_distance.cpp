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

/// A quarter of the size of a point. In a map of small grains, half of the voxels lie on a surface.
using SurfaceVoxel = Vec3<std::uint16_t>;
static_assert(kMaxAxisVoxels <= std::numeric_limits<std::uint16_t>::max());
using Surfaces = std::map<Label, std::vector<SurfaceVoxel>>;

template <class T>
Surfaces surfaces_in_slice(Window<const T> label_at, int z) {
  Surfaces surfaces;
  T previous = 0;
  std::vector<SurfaceVoxel>* surface = nullptr;
  for (Int3 at{0, 0, z}; at.y < label_at.size.y; ++at.y) {
    for (at.x = 0; at.x < label_at.size.x; ++at.x) {
      const T label = label_at(at);
      if (label == 0) continue;
      bool is_inner = label_at.holds(at - 1, at + 1);
      VM_UNROLL
      for (int face = 0; face < 6; ++face) is_inner = is_inner && label_at(at + face_step(face)) == label;
      if (is_inner) continue;
      if (label != previous) surface = &surfaces[previous = label];
      surface->push_back(at.as<std::uint16_t>());
    }
  }
  for (auto& [label, voxels] : surfaces) voxels.shrink_to_fit();
  return surfaces;
}

Surfaces surfaces_of(Volume map) {
  const Int3 size = map.grid.size;
  std::vector<Surfaces> slices(size.z);
  visit_type(map.type, [&]<class T>(T /*zero*/) {
    tbb::parallel_for(0, size.z, [&](int z) { slices[z] = surfaces_in_slice(whole<T>(map), z); });
  });
  map.memory = {};
  Surfaces joined;
  for (Surfaces& slice : slices) {
    for (const auto& [label, voxels] : std::exchange(slice, {})) {
      std::vector<SurfaceVoxel>& surface = joined[label];
      surface.insert(surface.end(), voxels.begin(), voxels.end());
    }
  }
  return joined;
}

/// With the members that nanoflann asks for.
struct SurfacePoints {
  std::span<const SurfaceVoxel> voxels;
  std::array<Double3, 3> rows;  ///< Of the grid's axes.

  std::size_t kdtree_get_point_count() const { return voxels.size(); }
  double kdtree_get_pt(std::size_t index, std::size_t axis) const {
    return dot(rows[axis], voxels[index].as<double>());
  }
  template <class Bounds>
  bool kdtree_get_bbox(Bounds& /*bounds*/) const {
    return false;
  }
};

/// A tree of points is exact on sheared grids too, and costs nothing for the space between them.
void find_nearest(const SurfacePoints& from, const SurfacePoints& to, std::span<double> distances) {
  using Metric = nanoflann::L2_Simple_Adaptor<double, SurfacePoints, double, std::size_t>;
  const nanoflann::KDTreeSingleIndexAdaptor<Metric, SurfacePoints, 3, std::size_t> tree(3, to, {12});
  tbb::parallel_for(std::size_t{0}, distances.size(), [&](std::size_t index) {
    const std::array point{from.kdtree_get_pt(index, 0), from.kdtree_get_pt(index, 1), from.kdtree_get_pt(index, 2)};
    std::size_t nearest = 0;
    tree.knnSearch(point.data(), 1, &nearest, &distances[index]);
    distances[index] = std::sqrt(distances[index]);
  });
}

SurfaceDistance distance_between(const SurfacePoints& a, const SurfacePoints& b) {
  std::vector<double> distances(a.voxels.size() + b.voxels.size());
  tbb::parallel_invoke([&] { find_nearest(a, b, std::span(distances).first(a.voxels.size())); },
                       [&] { find_nearest(b, a, std::span(distances).last(b.voxels.size())); });
  const double mean = std::accumulate(distances.begin(), distances.end(), 0.0) / double(distances.size());
  return {mean, quantile(distances, 0.95), quantile(distances, 1)};
}

}  // namespace

std::map<Label, SurfaceDistance> surface_distances(Volume a, Volume b) {
  const auto axes = a.grid.physical_from_index.linear.transposed();
  const std::array rows{axes.x, axes.y, axes.z};
  const Surfaces in_a = surfaces_of(std::move(a)), in_b = surfaces_of(std::move(b));
  std::map<Label, SurfaceDistance> found;
  for (const auto& [label, surface] : in_a) {
    if (in_b.contains(label)) found[label] = {};
  }
  tbb::parallel_for_each(found, [&](auto& entry) {
    entry.second = distance_between({in_a.at(entry.first), rows}, {in_b.at(entry.first), rows});
  });
  return found;
}

}  // namespace volmatch
