#include "core/registration/prepare/background.h"

#include <tbb/parallel_for.h>

#include <atomic>

#include "core/registration/prepare/cluster.h"

namespace volmatch {
namespace {

struct Edge {
  int depth = 0;  ///< The voxels of background before it.
  bool is_cut = false;
};

/// Along a line of voxels, from its first or from its last.
Edge first_edge(const Scan& scan, const ArrayRef& line, bool from_last, const Tuning& tuning) {
  const int length = greatest(line.size);
  for (int depth = 0; depth < length; ++depth) {
    const double value = line(lesser(Int3::all(from_last ? length - 1 - depth : depth), line.size - 1));
    if (value == scan.background()) continue;
    const IntensityMap& map = scan.intensity_map();
    return {depth, depth > 0 && std::abs(map(value) - map(scan.background())) > tuning.air_level};
  }
  return {length};
}

}  // namespace

bool share_a_rim(const Scan& a, const Scan& b, const Tuning& tuning) {
  const Int3 size = a.source().grid().size;
  if (std::isnan(a.background() + b.background()) || size != b.source().grid().size) return false;
  constexpr int kLines = 600;
  std::atomic<int> cuts = 0, shared = 0;
  const int members = greater(a.cluster_size(10), b.cluster_size(10));
  tbb::parallel_for(0, kLines, members, [&](int index) {
    // On a disk, only rows are quick to read.
    const Int3 shape = Int3::unit(members > 1 ? 0 : index % 3) * (size - 1) + 1;
    const Cluster starts({{}, size - shape + 1}, index, members);
    const Box box = starts.box(shape);
    HostMemory a_buffer, b_buffer;
    const ArrayRef in_a = a.source().read(box, a_buffer), in_b = b.source().read(box, b_buffer);
    for (int member = 0; member < members; ++member) {
      const Box line{starts[member] - box.first, shape};
      const bool from_last = (index + member) % 2 == 0;
      const Edge first = first_edge(a, in_a.cropped(line), from_last, tuning),
                 second = first_edge(b, in_b.cropped(line), from_last, tuning);
      if (!first.is_cut || !second.is_cut) continue;
      ++cuts;
      shared += int(first.depth == second.depth);
    }
  });
  return cuts >= kLines / 30 && float(shared) >= tuning.shared_rim * float(cuts);
}

bool hides_tissue(const Scan& own, const Scan& other, const Affine& own_from_other, const Tuning& tuning) {
  if (std::isnan(own.background())) return false;
  const Grid& grid = own.source().grid();
  const Affine voxel_from_other =
      grid.index_from_physical() * own_from_other * other.source().grid().physical_from_index;
  const int members = greater(own.cluster_size(16), other.cluster_size(16)), tries = members > 1 ? 1 << 13 : 1 << 16;
  int tissue = 0, hidden = 0;
  std::vector<Int3> matches;
  for (int index = 0; index < tries && tissue < 1000; index += members) {
    const Cluster cluster(other.usable_box(), index, members);
    const ScanBox values(other, cluster.box());
    Box around;
    matches.clear();
    for (int member = 0; member < members; ++member) {
      const Double3 place = voxel_from_other(cluster[member].as<double>()) + 0.5;
      if (least(place) < 0 || least(grid.size.as<double>() - place) <= 0) continue;
      const double value = values(cluster[member]);
      if (value == other.background() || !(other.intensity_map()(value) > other.air())) continue;
      around = around.joined({matches.emplace_back(place.as<int>()), Int3::all(1)});
    }
    if (matches.empty()) continue;
    const ScanBox own_values(own, around);
    tissue += int(matches.size());
    for (const Int3 match : matches) hidden += int(own_values(match) == own.background());
  }
  return float(hidden) > tuning.hidden_tissue * float(tissue);
}

}  // namespace volmatch
