#include "core/compute/filters.h"

#include <numeric>

#include "core/compute/filter_stages.h"
#include "core/compute/spline_filter_stages.h"

namespace volmatch {
namespace {

using Taps = std::vector<FilterAxis::Tap>;

Floats filter_axis(const Floats& image, int axis, int length, const Taps& taps) {
  Int3 size = image.size();
  size[axis] = length;
  const auto table = Image<FilterAxis::Tap>::uploaded(image.executor(), taps);
  const int tap_count = int(taps.size()) / length;
  Floats out(image.executor(), size);
  image.executor().run(size, FilterAxis{image, axis, table.data(), tap_count, out}, tap_count);
  return out;
}

Floats smooth_once(const Floats& image) {
  Floats out(image.executor(), image.size(), image.channels());
  image.executor().run(out.all_slices(), Smooth{image, out});
  return out;
}

double catmull_rom(double distance) {
  const double d = std::abs(distance);
  return d < 1 ? (1.5 * d - 2.5) * d * d + 1 : ((2.5 - 0.5 * d) * d - 4) * d + 2;
}

Floats filter_for_spline(const Floats& image, int axis) {
  const Int3 size = image.size();
  const int period = greater(1, 2 * size[axis] - 2);
  std::vector<int> mirrored;
  for (int at = -kSplineFilterRadius; at < size[axis] + kSplineFilterRadius; ++at)
    mirrored.push_back(lesser(std::abs(at) % period, period - std::abs(at) % period));
  const auto table = Image<int>::uploaded(image.executor(), mirrored);
  const int* from_zero = table.data() + kSplineFilterRadius;
  return axis == 0   ? make_image<SplineFilterX>(image.executor(), size, 1, image, from_zero)
         : axis == 1 ? make_image<SplineFilterY>(image.executor(), size, 1, image, from_zero)
                     : make_image<SplineFilterZ>(image.executor(), size, 1, image, from_zero);
}

}  // namespace

Floats smooth(const Floats& image, int passes) { return smooth(smooth_once(image), passes - 1); }

Floats smooth(Floats&& image, int passes) {
  Floats result = std::move(image);
  for (int pass = 0; pass < passes; ++pass) result = smooth_once(result);
  return result;
}

Floats halve(const Floats& image, float scale) {
  Floats out(image.executor(), halved(image.size()), image.channels());
  image.executor().run(out.all_slices(), Halve{image, scale, out});
  return out;
}

Floats redouble(const Floats& image, Int3 size, float scale) {
  Floats out(image.executor(), size, image.channels());
  image.executor().run(pairs_of(out.all_slices()), Redouble{image, scale, out});
  return out;
}

Floats combine(const Floats& a, float a_scale, const Floats& b, float b_scale) {
  Floats out(a.executor(), a.size(), a.channels());
  a.executor().run(out.all_slices(), Combine{a, b, a_scale, b_scale, out});
  return out;
}

std::vector<double> sum_channels(const Floats& image) {
  const Floats columns(image.executor(), {image.size().x, 1, image.size().z}, image.channels());
  image.executor().run(columns.all_slices(), SumColumns{image, columns}, image.size().y);
  const std::vector<float> values = columns.download();
  std::vector<double> sums;
  for (auto first = values.begin(); first != values.end(); first += count(columns.size())) {
    sums.push_back(std::accumulate(first, first + count(columns.size()), 0.0));
  }
  return sums;
}

Floats subdivide(Floats image, Int3 parts) {
  for (int axis = 0; axis < 3; ++axis) {
    if (parts[axis] == 1) continue;
    const int length = image.size()[axis];
    Taps taps;
    for (int at = 0; at < length * parts[axis]; ++at) {
      const double position = (at + 0.5) / parts[axis] - 0.5;
      for (int tap = 0, index = int(std::floor(position)) - 1; tap < 4; ++tap, ++index) {
        taps.push_back({clamped(index, 0, length - 1), float(catmull_rom(position - index))});
      }
    }
    image = filter_axis(image, axis, length * parts[axis], taps);
  }
  return image;
}

Floats spline_coefficients(const Floats& image) {
  Floats out;
  for (int axis = 0; axis < 3; ++axis) out = filter_for_spline(out ? out : image, axis);
  return out;
}

Floats spline_coefficients(Floats&& image) {
  Floats out = std::move(image);
  for (int axis = 0; axis < 3; ++axis) out = filter_for_spline(out, axis);
  return out;
}

}  // namespace volmatch
