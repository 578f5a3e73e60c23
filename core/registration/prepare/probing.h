// Runs probes on the processor that holds a scan's voxels.
#pragma once

#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>

#include "core/geometry/tiling.h"
#include "core/registration/prepare/probe_stages.h"
#include "core/registration/prepare/scan.h"

namespace volmatch {

/// `holder` is null for the host.
template <class Probe>
void probe_view(Executor* holder, const Probe& probe, const ScanView& view,
                std::span<const typename Probe::Place> places, Finding<Probe>* out) {
  const Int3 extent{1, int(places.size()), 1};
  if (holder != nullptr) {
    const auto own_places = Image<typename Probe::Place>::uploaded(*holder, places.data(), extent);
    const Image<Finding<Probe>> findings(*holder, extent);
    holder->run(extent, Probing<Probe>{probe, view, own_places.data(), findings.data()},
                greatest(box_around(places[0]).size));
    return findings.download_to(out);
  }
  // Nearly every voxel misses the cache, so all threads fetch them.
  constexpr int kGrain = std::is_same_v<typename Probe::Place, Int3> ? 512 : 16;
  const Probing<Probe> stage{probe, view, places.data(), out};
  tbb::parallel_for(tbb::blocked_range<int>(0, extent.y, kGrain), [&](const auto& part) {
    code_of<Probing<Probe>>().run_rows_on_cpu(&stage, extent, part.begin(), part.end());
  });
}

/// The findings, in the order of the places. Of a large scan, each run of `members` places is read as one box.
template <class Probe>
std::vector<Finding<Probe>> probe_scan(const Scan& scan, const Probe& probe,
                                       const std::vector<typename Probe::Place>& places, std::size_t members) {
  std::vector<Finding<Probe>> findings(places.size());
  if (places.empty()) return findings;
  if (!scan.is_streamed()) members = places.size();
  tbb::parallel_for(std::size_t{0}, places.size(), members, [&](std::size_t first) {
    const auto own = std::span(places).subspan(first, lesser(members, places.size() - first));
    Box box{{}, scan.source().grid().size};
    if (scan.is_streamed()) {
      box = {};
      for (const auto& place : own) box = box.joined(box_around(place));
    }
    scan.look_at(
        box, [&](Executor* holder, const ScanView& view) { probe_view(holder, probe, view, own, &findings[first]); });
  });
  return findings;
}

inline std::vector<Band> bands_of(const Box& box) {
  std::vector<Band> bands;
  for (const Box& tile : split_into_tiles(box.size, {box.size.x, Band::kRows, 1}))
    bands.push_back({{box.first + tile.first, tile.size}});
  return bands;
}

/// Probes every voxel of `pieces`, and joins the findings to `start`.
template <class Probe>
Finding<Probe> survey(const Scan& scan, const Probe& probe, const std::vector<Box>& pieces, Finding<Probe> start) {
  const auto add_pieces = [&](const auto& range, Finding<Probe> all) {
    for (const Box& piece : range) {
      const std::vector<Band> bands = bands_of(piece);
      for (const Finding<Probe>& finding : probe_scan(scan, probe, bands, bands.size())) all = all.joined(finding);
    }
    return all;
  };
  return tbb::parallel_reduce(tbb::blocked_range(pieces.begin(), pieces.end()), start, add_pieces,
                              std::mem_fn(&Finding<Probe>::joined));
}

inline std::vector<Box> pieces_to_survey(const Scan& scan, const Box& box) {
  // A slice would cut through every chunk of a file that has them.
  std::vector<Box> pieces = split_into_tiles(box.size, scan.is_streamed() ? Int3{512, 64, 64} : box.size);
  for (Box& piece : pieces) piece.first += box.first;
  return pieces;
}

}  // namespace volmatch
