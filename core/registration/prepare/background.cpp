#include "core/registration/prepare/background.h"

#include "core/registration/prepare/cluster.h"
#include "core/registration/prepare/probing.h"

namespace volmatch {

bool share_a_rim(const Scan& a, const Scan& b, const Tuning& tuning) {
  const Int3 size = a.source().grid().size;
  if (std::isnan(a.background() + b.background()) || size != b.source().grid().size) return false;
  constexpr int kLines = 600;
  const int members = greater(a.cluster_size(10), b.cluster_size(10));
  std::vector<Line> lines;
  for (int index = 0; index < kLines; index += members) {
    // On a disk, only rows are quick to read.
    const int axis = members > 1 ? 0 : index % 3;
    const Int3 step = Int3::unit(axis), across = step * (size - 1);
    for (const Int3 start : scattered_places({{}, size - across}, index, members, members))
      lines.push_back(lines.size() % 2 == 0 ? Line{start + across, -step, size[axis]} : Line{start, step, size[axis]});
  }
  const auto depths_in = [&](const Scan& scan) {
    return probe_scan(scan, CutProbe{scan.intensity_map(), scan.background(), tuning.air_level}, lines, members);
  };
  const std::vector<int> in_a = depths_in(a), in_b = depths_in(b);
  int cuts = 0, shared = 0;
  for (int line = 0; line < kLines; ++line) {
    if (in_a[line] == 0 || in_b[line] == 0) continue;
    ++cuts;
    shared += int(in_a[line] == in_b[line]);
  }
  return cuts >= kLines / 30 && float(shared) >= tuning.shared_rim * float(cuts);
}

bool hides_tissue(const Scan& own, const Scan& other, const Affine& own_from_other, const Tuning& tuning) {
  if (std::isnan(own.background())) return false;
  const Grid& grid = own.source().grid();
  const Affine voxel_from_other =
      grid.index_from_physical() * own_from_other * other.source().grid().physical_from_index;
  constexpr int kEnoughTissue = 1000;
  const int members = greater(own.cluster_size(16), other.cluster_size(16));
  const int tries = members > 1 ? 1 << 13 : 1 << 16, at_once = members > 1 ? members : 2048;
  std::size_t tissue = 0, hidden = 0;
  for (int first = 0; first < tries && tissue < kEnoughTissue; first += at_once) {
    const std::vector<Int3> places = scattered_places(other.usable_box(), first, at_once, members);
    const std::vector<double> values = probe_scan(other, ValueProbe{}, places, at_once);
    std::vector<Int3> matches;
    for (int index = 0; index < at_once && tissue + matches.size() < kEnoughTissue; ++index) {
      if (values[index] == other.background() || !(other.intensity_map()(values[index]) > other.air())) continue;
      const Double3 match = voxel_from_other(places[index].as<double>()) + 0.5;
      if (least(match) >= 0 && least(grid.size.as<double>() - match) > 0) matches.push_back(match.as<int>());
    }
    tissue += matches.size();
    hidden += std::ranges::count(probe_scan(own, ValueProbe{}, matches, at_once), own.background());
  }
  return float(hidden) > tuning.hidden_tissue * float(tissue);
}

}  // namespace volmatch
