#include "io/read/dicom/placement.h"

#include <algorithm>
#include <numbers>

#include "io/read/stored_volume.h"

namespace volmatch::io {
namespace {

/// Neighbouring gaps of one size.
struct Run {
  std::size_t first_slice;
  std::size_t count;
  double gap;
};

std::vector<Run> runs_of(const std::vector<double>& distances) {
  std::vector<Run> runs;
  for (std::size_t slice = 0; slice + 1 < distances.size(); ++slice) {
    const double gap = distances[slice + 1] - distances[slice];
    if (runs.empty() || std::abs(gap - runs.back().gap) > kDicomToleranceVoxels * gap) runs.push_back({slice, 0, gap});
    Run& run = runs.back();
    run.gap = (distances[slice + 1] - distances[run.first_slice]) / double(++run.count);
  }
  return runs;
}

double median_gap(std::vector<Run> runs, std::size_t gaps) {
  std::ranges::sort(runs, {}, &Run::gap);
  std::size_t passed = 0;
  return std::ranges::find_if(runs, [&](const Run& run) { return 2 * (passed += run.count) >= gaps; })->gap;
}

/// A scanner changes its spacing for many slices at a time, so one or two wide gaps among narrow ones are lost files.
void require_no_hole(const std::vector<Run>& runs, const std::vector<DicomSlice>& slices) {
  constexpr double kNearlyTwice = 1.8;
  const double median = median_gap(runs, slices.size() - 1);
  for (std::size_t at = 0; at < runs.size() && runs.size() > 1; ++at) {
    const Run& run = runs[at];
    const Run& before = runs[at == 0 ? 1 : at - 1];
    const Run& after = runs[at + 1 == runs.size() ? at - 1 : at + 1];
    const double usual = std::max(before.gap, after.gap);
    // A single narrow gap makes no hole of the ordinary ones beside it.
    const bool is_usual_itself = run.gap < kNearlyTwice * median && before.count + after.count == 2;
    if (run.count > 2 || run.gap < kNearlyTwice * usual || is_usual_itself) continue;
    refuse(
        "a slice is missing: {} and {} lie {:.4g} mm apart, and their neighbours {:.4g} mm. Export the whole series.",
        slices[run.first_slice].name, slices[run.first_slice + 1].name, run.gap, usual);
  }
}

/// The finest spacing that the series keeps up, within a bound on the memory that this takes.
double resampling_step(const std::vector<Run>& runs, double mean_gap) {
  constexpr double kMostRefinement = 8;
  double step = mean_gap;
  for (const Run& run : runs) {
    if (run.count > 1) step = std::min(step, run.gap);
  }
  return std::max(step, mean_gap / kMostRefinement);
}

/// Spreads `steps` evenly over the distance from the first slice to the last.
DicomPlacement on_steps(const std::vector<double>& distances, double steps) {
  DicomPlacement placement{{}, as_count(std::round(steps)) + 1, distances};
  for (double& height : placement.heights) {
    height *= std::round(steps) / distances.back();
    placement.is_uneven = placement.is_uneven || !(std::abs(height - std::round(height)) <= kDicomToleranceVoxels);
  }
  if (!placement.is_uneven)
    std::ranges::for_each(placement.heights, [](double& height) { height = std::round(height); });
  placement.is_uneven = placement.is_uneven || std::ranges::adjacent_find(placement.heights) != placement.heights.end();
  return placement;
}

DicomPlacement space_evenly(const std::vector<double>& distances, const std::vector<DicomSlice>& slices,
                            std::vector<Message>& notes) {
  const auto gaps = double(distances.size() - 1);
  DicomPlacement placement = on_steps(distances, gaps);
  if (!placement.is_uneven) return placement;
  const std::vector<Run> runs = runs_of(distances);
  require_no_hole(runs, slices);
  const double steps = std::round(distances.back() / resampling_step(runs, distances.back() / gaps));
  placement = {{}, as_count(steps) + 1, distances, true};
  for (double& height : placement.heights) height *= steps / distances.back();
  const auto [narrowest, widest] = std::ranges::minmax(runs, {}, &Run::gap);
  notes.emplace_back(
      fmt::format("Its {} slices lie {:.4g} to {:.4g} mm apart, and were resampled to {}, {:.4g} mm apart.",
                  slices.size(), narrowest.gap, widest.gap, placement.depth, distances.back() / steps));
  return placement;
}

DicomPlacement space_with_omissions(const std::vector<double>& distances, double stated_step) {
  const double least_gap = std::ranges::min(runs_of(distances), {}, &Run::gap).gap;
  for (const double step : {stated_step, least_gap}) {
    if (!(step > 0 && distances.back() / step < 1e9)) continue;
    if (DicomPlacement placement = on_steps(distances, distances.back() / step); !placement.is_uneven) return placement;
  }
  refuse("its segments lie on uneven slices. Export the segmentation on an even grid.");
}

/// Drops a shear that is only rounding, and tells of any other.
void settle_tilt(DicomPlacement& placement, Double3 unit_normal, std::vector<Message>& notes) {
  Mat3<double>& axes = placement.physical_from_index.linear;
  const Double3 upright = unit_normal * dot(axes.z, unit_normal);
  if (length(axes.inverse() * (axes.z - upright)) * double(placement.depth - 1) <= kDicomToleranceVoxels) {
    axes.z = upright;
  } else {
    const double tilt = std::atan2(length(axes.z - upright), length(upright)) * 180 / std::numbers::pi;
    notes.emplace_back(fmt::format("Its gantry tilt of {:.3g} degrees is kept as a sheared grid.", tilt));
  }
}

}  // namespace

DicomPlacement place_slices(const std::vector<DicomSlice>& slices, const DicomPlane& plane, bool may_skip_slices,
                            std::vector<Message>& notes) {
  const Double3 normal = plane.normal() / length(plane.normal());
  const Double3 origin = slices.front().position;
  const double stated_step = std::abs(plane.spacing_between_slices);
  if (slices.size() == 1) {
    if (may_skip_slices && stated_step > 0)
      return {{{plane.row_step, plane.column_step, normal * stated_step}, origin}, 1, {0}};
    refuse("it is a single 2D DICOM slice. Give the folder that holds the whole series.");
  }
  const Double3 extent = slices.back().position - origin;
  const Mat3<double> index_from_offset = Mat3<double>{plane.row_step, plane.column_step, extent}.inverse();
  std::vector<double> distances;
  for (const DicomSlice& slice : slices) {
    const Double3 index = index_from_offset * (slice.position - origin);
    const double distance = dot(slice.position - origin, normal);
    if (!(std::hypot(index.x, index.y) <= kDicomToleranceVoxels &&
          (distances.empty() || distance > distances.back()))) {
      refuse("its slices do not lie along one line, from {} on. Export one stack.", slice.name);
    }
    distances.push_back(distance);
  }
  DicomPlacement placement =
      may_skip_slices ? space_with_omissions(distances, stated_step) : space_evenly(distances, slices, notes);
  placement.physical_from_index = {{plane.row_step, plane.column_step, extent / double(placement.depth - 1)}, origin};
  settle_tilt(placement, normal, notes);
  return placement;
}

}  // namespace volmatch::io
