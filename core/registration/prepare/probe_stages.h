// A probe reads an input volume at one place, and gives a few numbers. So a volume on a GPU is looked at where it lies.
#pragma once

#include "core/compute/stage.h"
#include "core/compute/team.h"
#include "core/registration/prepare/intensity_map.h"
#include "core/registration/prepare/scan_view.h"
#include "core/value_statistics.h"

namespace volmatch {

/// Along an axis, in either direction.
struct Line {
  Int3 first, step;
  int length;

  VM_INLINE Int3 operator[](int index) const { return first + step * index; }
};

/// A few rows of one slice, which a team shares.
struct Band : Box {
  static constexpr int kRows = 32;
};

inline Box box_around(Int3 voxel) { return {voxel, Int3::all(1)}; }
inline Box box_around(const Line& line) { return box_around(line.first).joined(box_around(line[line.length - 1])); }
inline Box box_around(const Band& band) { return band; }

struct ValueProbe {
  using Place = Int3;

  VM_INLINE double operator()(const ScanView& scan, Int3 voxel) const { return scan(voxel); }
};

/// The autocorrelation of the differences between neighbours.
struct DetailProbe {
  using Place = Line;
  static constexpr int kMostLength = 64, kLags = 17;
  struct Sums {
    float products[kLags];
    std::uint8_t counts[kLags + 3];  ///< The rest fills what would be padding.
  };
  IntensityMap map;

  VM_INLINE Sums operator()(const ScanView& scan, const Line& line) const {
    // With zeros beyond the end and for what is missing, all lags take the same steps.
    float values[kMostLength], slopes[kMostLength + kLags] = {};
    std::uint8_t known[kMostLength + kLags] = {};
    for (int at = 0; at < line.length; ++at) values[at] = map(scan(line[at]));
    for (int at = 0; at + 1 < line.length; ++at) {
      const float slope = values[at] - values[at + 1];
      known[at] = std::uint8_t(is_known(slope));
      slopes[at] = is_known(slope) ? slope : 0;
    }
    Sums sums{};
    for (int at = 0; at + 1 < line.length; ++at) {
      for (int lag = 0; lag < kLags; ++lag) sums.products[lag] += slopes[at] * slopes[at + lag];
      for (int lag = 0; lag < kLags; ++lag) sums.counts[lag] += known[at] & known[at + lag];
    }
    return sums;
  }
};

/// The voxels of background before a line meets the subject at a sharp step, or 0 if it does not.
struct CutProbe {
  using Place = Line;
  IntensityMap map;
  double background;
  float least_step;

  VM_INLINE int operator()(const ScanView& scan, const Line& line) const {
    for (int depth = 0; depth < line.length; ++depth) {
      const double value = scan.unmasked(line[depth]);
      if (value != background) return std::abs(map(value) - map(background)) > least_step ? depth : 0;
    }
    return 0;
  }
};

/// A box that, joined with `found`, is around all voxels that are not missing.
struct ExtentProbe {
  using Place = Band;
  static constexpr int kRun = 8;
  IntensityMap map;
  Box found;

  VM_INLINE Box operator()(const ScanView& scan, const Band& band) const {
    const Int3 found_end = found.first + found.size, band_end = band.first + band.size;
    const int z = band.first.z;
    int left = band_end.x, right = 0, top = band_end.y, bottom = 0;
    for (int y = band.first.y + Team::member(); y < band_end.y; y += Team::kSize) {
      const bool crosses_found = y >= found.first.y && y < found_end.y && z >= found.first.z && z < found_end.z;
      const auto counts = [&](int x) {
        return (crosses_found && x >= found.first.x && x < found_end.x) || is_known(map(scan({x, y, z})));
      };
      int first = band.first.x, end = band_end.x;
      // On a CPU, whole runs skip the empty surroundings of a subject far faster.
      if (Team::kSize == 1 && scan.values.strides.x == size_of(scan.values.type)) {
        const int left_end = crosses_found ? lesser(end, found.first.x) : end;
        while (first + kRun <= left_end && is_background_run(scan, {first, y, z})) first += kRun;
        const int right_first = crosses_found ? greater(first, found_end.x) : first;
        while (end - kRun >= right_first && is_background_run(scan, {end - kRun, y, z})) end -= kRun;
      }
      while (first < end && !counts(first)) ++first;
      while (first < end && !counts(end - 1)) --end;
      if (first == end) continue;
      left = lesser(left, first), right = greater(right, end);
      top = lesser(top, y), bottom = y + 1;
    }
    const Int3 first{Team::least(left), Team::least(top), z}, end{-Team::least(-right), -Team::least(-bottom), z + 1};
    return {first, greater(end - first, Int3{})};
  }

  /// For voxels that lie together along x.
  VM_INLINE bool is_background_run(const ScanView& scan, Int3 first) const {
    const std::byte* const start = scan.values.address(first - scan.first);
    return visit_type(scan.values.type, [&](auto zero) {
      const auto* const values = reinterpret_cast<const decltype(zero)*>(start);
      int others = 0;
      for (int index = 0; index < kRun; ++index) others |= int(values[index] != values[0]);
      return others == 0 && double(values[0]) == map.background;
    });
  }
};

struct RangeProbe {
  using Place = Band;

  VM_INLINE ValueRange operator()(const ScanView& scan, const Band& band) const {
    ValueRange range;
    for (int index = Team::member(); index < band.size.x * band.size.y; index += Team::kSize) {
      const double value = scan.unmasked(band.first + Int3{index % band.size.x, index / band.size.x, 0});
      if (std::isfinite(value)) range = {lesser(range.low, value), greater(range.high, value)};
    }
    return {Team::least(range.low), -Team::least(-range.high)};
  }
};

/// 1 if `other` has the same values, and else 0.
struct SamenessProbe {
  using Place = Band;
  ScanView other;

  VM_INLINE int operator()(const ScanView& scan, const Band& band) const {
    bool same = true;
    for (int index = Team::member(); same && index < band.size.x * band.size.y; index += Team::kSize) {
      const Int3 at = band.first + Int3{index % band.size.x, index / band.size.x, 0};
      const double a = scan.unmasked(at), b = other.unmasked(at);
      same = a == b || (std::isnan(a) && std::isnan(b));
    }
    return Team::least(int(same));
  }
};

template <class Probe>
using Finding = std::invoke_result_t<Probe, ScanView, typename Probe::Place>;

/// The places lie along y.
template <class Probe>
struct Probing {
  static constexpr bool kByTeam = std::is_same_v<typename Probe::Place, Band>;
  Probe probe;
  ScanView scan;
  const typename Probe::Place* places;
  Finding<Probe>* out;

  VM_INLINE void operator()(Int3 at) const {
    const Finding<Probe> finding = probe(scan, places[at.y]);
    if (!kByTeam || Team::member() == 0) out[at.y] = finding;
  }
};

using ProbeValues = Probing<ValueProbe>;
VM_STAGE(ProbeValues);
using ProbeDetail = Probing<DetailProbe>;
VM_STAGE(ProbeDetail);
using ProbeCuts = Probing<CutProbe>;
VM_STAGE(ProbeCuts);
using ProbeExtent = Probing<ExtentProbe>;
VM_STAGE(ProbeExtent);
using ProbeRange = Probing<RangeProbe>;
VM_STAGE(ProbeRange);
using ProbeSameness = Probing<SamenessProbe>;
VM_STAGE(ProbeSameness);

}  // namespace volmatch
