#include "core/fields/spline.h"

#include <numbers>

#include "core/fields/sampling.h"
#include "core/geometry/tiling.h"

namespace volmatch {
namespace {

/// Unser's recursive filter, with the line mirrored at its ends.
void values_to_coefficients(std::span<double> line) {
  constexpr double kPole = std::numbers::sqrt3 - 2;
  // The pole to this power is below rounding.
  constexpr int kHorizon = 20;
  const int last = int(line.size()) - 1;
  if (last < 1) return;
  double start = 0;
  for (int at = kHorizon; at >= 0; --at) start = start * kPole + line[last - std::abs(at % (2 * last) - last)];
  line[0] = start;
  for (int at = 1; at <= last; ++at) line[at] += kPole * line[at - 1];
  line[last] = 6 * kPole / (kPole * kPole - 1) * (line[last] + kPole * line[last - 1]);
  for (int at = last - 1; at >= 0; --at) line[at] = kPole * (line[at + 1] - 6 * line[at]);
}

/// Missing voxels divide a line, so that they do not spread along it.
void filter_known_runs(std::span<double> line) {
  const auto is_finite = [](double value) { return std::isfinite(value); };
  for (auto first = line.begin(); first != line.end();) {
    const auto end = std::find_if_not(first, line.end(), is_finite);
    values_to_coefficients({first, end});
    first = std::find_if(end, line.end(), is_finite);
  }
}

}  // namespace

Spline::Spline(const Volume& image) : coefficients_(image.grid, PixelType::kFloat32) {
  const Int3 size = image.grid.size;
  const std::span<float> values = coefficients_.as<float>();
  read_values(image, 0, values);
  for (int axis = 0; axis < 3; ++axis) {
    const int across = axis == 0 ? 1 : 0, above = axis == 2 ? 1 : 2;
    const std::int64_t stride = offset_of(Int3::unit(axis), size);
    for_each_row({size[axis], size[across], size[above]}, [&](Int3 row) {
      float* first = &values[offset_of(Int3::unit(across) * row.y + Int3::unit(above) * row.z, size)];
      std::vector<double> line(size[axis]);
      for (int at = 0; at < size[axis]; ++at) line[at] = first[at * stride];
      filter_known_runs(line);
      for (int at = 0; at < size[axis]; ++at) first[at * stride] = float(line[at]);
    });
  }
}

double Spline::operator()(Double3 index) const {
  const Int3 size = coefficients_.grid.size;
  const float* values = coefficients_.as<float>().data();
  const Double3 mirrored = nearest_inside(index, size) * 2 - index;
  return interpolate_cubic(mirrored, size, [&](Int3 at) { return values[offset_of(at, size)]; });
}

}  // namespace volmatch
