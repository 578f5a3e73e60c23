#include "core/registration/prepare/background.h"

#include <tbb/parallel_for.h>

#include <atomic>

#include "core/value_statistics.h"

namespace volmatch {
namespace {

struct Edge {
  int depth = 0;  ///< The voxels of background before it.
  bool is_cut = false;
};

/// Along a line of voxels, from its first or from its last.
Edge first_edge(const Scan& scan, const Box& line, bool from_last, const Tuning& tuning) {
  HostMemory buffer;
  const ArrayRef values = scan.source().read(line, buffer);
  const int length = greatest(line.size);
  for (int depth = 0; depth < length; ++depth) {
    const double value = values(lesser(Int3::all(from_last ? length - 1 - depth : depth), line.size - 1));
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
  tbb::parallel_for(0, kLines, [&](int index) {
    // On a disk, only rows are quick to read.
    const Int3 along = Int3::unit(a.is_large() ? 0 : index % 3), through = scattered_voxel(index, size);
    const Box line{through - through * along, along * (size - 1) + 1};
    const Edge first = first_edge(a, line, index % 2 == 0, tuning),
               second = first_edge(b, line, index % 2 == 0, tuning);
    if (!first.is_cut || !second.is_cut) return;
    ++cuts;
    shared += int(first.depth == second.depth);
  });
  return cuts >= kLines / 30 && float(shared) >= tuning.shared_rim * float(cuts);
}

bool hides_tissue(const Scan& own, const Scan& other, const Affine& own_from_other, const Tuning& tuning) {
  if (std::isnan(own.background())) return false;
  const Grid& grid = own.source().grid();
  const Affine voxel_from_other =
      grid.index_from_physical() * own_from_other * other.source().grid().physical_from_index;
  int tissue = 0, hidden = 0;
  for (int index = 0; index < 1 << 16 && tissue < 1000; ++index) {
    const Int3 at = other.usable_box().first + scattered_voxel(index, other.usable_box().size);
    const Double3 place = voxel_from_other(at.as<double>()) + 0.5;
    if (least(place) < 0 || least(grid.size.as<double>() - place) <= 0) continue;
    const double value = other.value_at(at);
    if (value == other.background() || !(other.intensity_map()(value) > other.air())) continue;
    ++tissue;
    hidden += int(own.value_at(place.as<int>()) == own.background());
  }
  return float(hidden) > tuning.hidden_tissue * float(tissue);
}

}  // namespace volmatch
