#include "core/population/member_values.h"

#include <algorithm>
#include <numeric>

#include "core/array_ref.h"
#include "core/fields/point_map.h"
#include "core/fields/sampling.h"
#include "core/fields/tally.h"
#include "core/geometry/scatter.h"
#include "core/geometry/tiling.h"

namespace volmatch {
namespace {

double value_or_missing(const PaddedVolume& padded, Int3 at) {
  const Volume& volume = padded.volume;
  const double value = ArrayRef::packed(volume.memory.data(), volume.type, volume.grid.size)(at);
  return std::isfinite(value) && value != padded.padding ? value : kMissing;
}

/// Clamps the few extreme values, such as those of metal, and subtracts the mean.
ValueScale centre_values(std::vector<double>& values) {
  constexpr double kDarkShare = 0.02, kExtremeShare = 0.002;
  std::vector<double> reordered = values;
  const double darkest = quantile(reordered, kDarkShare), brightest = quantile(reordered, 1 - kExtremeShare);
  double sum = 0;
  for (double& value : values) sum += value = clamped(value, darkest, brightest);
  const double mean = sum / double(values.size());
  for (double& value : values) value -= mean;
  return {darkest, mean - darkest};
}

double sum_of_products(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

MemberValues MemberValues::measure(const PaddedVolume& mean, const PaddedVolume& member, const Transform& map) {
  constexpr std::int64_t kProbedVoxels = 16384;
  const PointMap points(map);
  const Grid &grid = mean.volume.grid, &member_grid = member.volume.grid;
  const Affine index_in_member = member_grid.index_from_physical();
  std::vector<double> of_mean, own;
  for (std::int64_t probe = 0; probe < lesser(kProbedVoxels, grid.voxels() / 8 + 512); ++probe) {
    const Int3 at = scattered_voxel(probe, grid.size);
    const Double3 index = index_in_member(points.forward(grid.physical_from_index(at.as<double>())).place);
    if (!is_inside(index, member_grid.size)) continue;
    const double here = value_or_missing(mean, at),
                 there = value_or_missing(member, (nearest_inside(index, member_grid.size) + 0.5).as<int>());
    if (!std::isnan(here + there)) of_mean.push_back(here), own.push_back(there);
  }
  if (own.empty()) return {};
  const ValueScale of_template = centre_values(of_mean), of_member = centre_values(own);
  if (!(of_template.brightness > 0 && of_member.brightness > 0)) return {};
  return {of_template, of_member,
          sum_of_products(of_mean, own) / std::sqrt(sum_of_products(of_mean, of_mean) * sum_of_products(own, own))};
}

CommonScale::CommonScale(const std::vector<MemberValues>& members) {
  const auto median_of = [&](const auto& figure) {
    std::vector<double> figures(members.size());
    std::ranges::transform(members, figures.begin(), figure);
    return quantile(figures, 0.5);
  };
  // Each member shows another part of the template, so it is compared with that part.
  const auto gain_of = [](const MemberValues& member) { return member.own.brightness / member.of_template.brightness; };
  const double common_gain = median_of(gain_of);
  const double darkest_of_template = median_of([](const MemberValues& member) { return member.of_template.darkest; });
  darkest = median_of([](const MemberValues& member) { return member.own.darkest; });
  for (const MemberValues& member : members) {
    const double gain = common_gain / gain_of(member);
    const double level = darkest + common_gain * (member.of_template.darkest - darkest_of_template);
    maps.push_back({gain, level - gain * member.own.darkest});
  }
}

Volume rescaled(const PaddedVolume& member, const ValueMap& map) {
  const Int3 size = member.volume.grid.size;
  Volume result(member.volume.grid, PixelType::kFloat32);
  const std::span<float> out = result.as<float>();
  member.volume.visit([&](auto values) {
    for_each_row(size, [&, map, padding = member.padding](Int3 row) {
      for (std::int64_t at = offset_of(row, size), end = at + size.x; at < end; ++at)
        out[at] = double(values[at]) == padding ? kMissing : float(map.gain * double(values[at]) + map.offset);
    });
  });
  return result;
}

void clamp_values(Volume& volume, ValueRange range) {
  const Int3 size = volume.grid.size;
  for_each_row(size, [&, low = float(range.low), high = float(range.high)](Int3 row) {
    for (float& value : volume.as<float>().subspan(offset_of(row, size), size.x)) value = std::clamp(value, low, high);
  });
}

}  // namespace volmatch
