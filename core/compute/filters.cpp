#include "core/compute/filters.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/compute/copy_stages.h"
#include "core/compute/filter_stages.h"
#include "core/compute/smoothing.h"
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

/// As many of `passes` as go at once.
Floats smooth_some(const Floats& image, int passes) {
  Floats out(image.executor(), image.size(), image.channels());
  const Smooth job{image, image.channels(), clamped(passes, 1, Smooth::kMostPasses), out};
  image.executor().run(job.extent(), job);
  return out;
}

/// The original voxels that resampled voxel `at` takes, along one axis.
struct CubicKernel {
  double width, centre;
  int first, taps;

  CubicKernel(int at, double stretch)
      : width(greater(stretch, 1.0)),
        centre((at + 0.5) * stretch - 0.5),
        first(int(std::floor(centre - 2 * width)) + 1),
        taps(int(std::ceil(4 * width))) {}

  double weight(int tap) const {
    const double d = lesser(std::abs(first + tap - centre) / width, 2.0);
    return d < 1 ? (1.5 * d - 2.5) * d * d + 1 : ((2.5 - 0.5 * d) * d - 4) * d + 2;
  }
};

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

/// Along y, with each channel read as if it had `shape`.
Floats sum_columns(const Floats& image, Int3 shape) {
  Floats sums(image.executor(), {shape.x, 1, shape.z}, image.channels());
  image.executor().run(sums.all_slices(), SumColumns{{image.data(), shape}, sums}, shape.y);
  return sums;
}

/// One sum for each x.
Floats sum_slices(const Floats& image) {
  return sum_columns(sum_columns(image, image.size()), {image.size().x, image.size().z, 1});
}

}  // namespace

Floats smooth(const Floats& image, int passes) {
  return smooth(smooth_some(image, passes), passes - Smooth::kMostPasses);
}

Floats smooth(Floats&& image, int passes) {
  Floats result = std::move(image);
  for (; passes > 0; passes -= Smooth::kMostPasses) result = smooth_some(result, passes);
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

Floats add_coarse(const Floats& field, const Floats& coarse, float scale) {
  Floats out(field.executor(), field.size(), 3);
  field.executor().run(pairs_of(out.size()), AddCoarse{field, coarse, scale, out});
  return out;
}

Floats combine(const Floats& a, float a_scale, const Floats& b, float b_scale) {
  Floats out(a.executor(), a.size(), a.channels());
  a.executor().run(out.all_slices(), Combine{a, b, a_scale, b_scale, out});
  return out;
}

Floats widen(const Floats& marks) {
  return make_image<RaiseMarks>(marks.executor(), marks.size(), 1, smooth(marks, 1));
}

Floats channel_sums(const Floats& image) { return sum_columns(sum_slices(image), {1, image.size().x, 1}); }

std::vector<double> sum_channels(const Floats& image) {
  const std::vector<float> values = sum_slices(image).download();
  std::vector<double> sums;
  for (auto first = values.begin(); first != values.end(); first += image.size().x)
    sums.push_back(std::accumulate(first, first + image.size().x, 0.0));
  return sums;
}

double weighted_mean(const Floats& values, const Floats& weights, int weight_channel) {
  const std::vector<double> sums = sum_channels(
      make_image<WeighValues>(values.executor(), values.size(), 2, values, FloatsIn(weights).plane(weight_channel)));
  return sums[0] > 0 ? sums[1] / sums[0] : 0;
}

void paste(const Floats& part, const Floats& whole, Int3 first) {
  part.executor().run(part.all_slices(), CopyFloats{part, {}, first, part.size(), whole});
}

Resampling::Resampling(Int3 size, Double3 stretch, const Box& box)
    : size_(size), stretch_(stretch), box_(box), needed_(box) {
  for (int axis = 0; axis < 3; ++axis) {
    if (stretch[axis] == 1) continue;
    const CubicKernel first(box.first[axis], stretch[axis]), last(box.end()[axis] - 1, stretch[axis]);
    needed_.first[axis] = clamped(first.first, 0, size[axis] - 1);
    needed_.size[axis] = clamped(last.first + last.taps, 1, size[axis]) - needed_.first[axis];
  }
}

Floats Resampling::operator()(Floats image) const {
  // The axes that shrink go first.
  std::array axes{0, 1, 2};
  std::ranges::stable_sort(axes, {}, [&](int axis) { return stretch_[axis] < 1; });
  for (const int axis : axes) {
    if (stretch_[axis] == 1) continue;
    Taps taps;
    for (int at = box_.first[axis]; at < box_.end()[axis]; ++at) {
      const CubicKernel kernel(at, stretch_[axis]);
      double sum = 0;
      for (int tap = 0; tap < kernel.taps; ++tap) sum += kernel.weight(tap);
      for (int tap = 0; tap < kernel.taps; ++tap)
        taps.push_back(
            {clamped(kernel.first + tap, 0, size_[axis] - 1) - needed_.first[axis], float(kernel.weight(tap) / sum)});
    }
    image = filter_axis(image, axis, box_.size[axis], taps);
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
