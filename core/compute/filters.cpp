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
Floats smooth_some(const Floats& image, int passes, float share = 1) {
  Floats out(image.executor(), image.size(), image.channels());
  const Smooth job{image, image.channels(), clamped(passes, 1, Smooth::kMostPasses), out, share};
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

  double weight(int tap, double softening) const {
    const double d = lesser(std::abs(first + tap - centre) / width, 2.0);
    const double sharp = d < 1 ? (1.5 * d - 2.5) * d * d + 1 : ((2.5 - 0.5 * d) * d - 4) * d + 2;
    const double soft = d < 1 ? (4 + d * d * (3 * d - 6)) / 6 : (2 - d) * squared(2 - d) / 6;
    return sharp + (soft - sharp) * softening;
  }
};

/// Runs the spline's filter along one axis, for some slices.
void filter_for_spline(Executor& executor, FloatsIn in, int axis, Slices slices, FloatsOut out) {
  const Int3 size = in.size;
  const int period = greater(1, 2 * size[axis] - 2);
  std::vector<int> mirrored;
  for (int at = -kSplineFilterRadius; at < size[axis] + kSplineFilterRadius; ++at)
    mirrored.push_back(lesser(std::abs(at) % period, period - std::abs(at) % period));
  const auto table = Image<int>::uploaded(executor, mirrored);
  const int* from_zero = table.data() + kSplineFilterRadius;
  axis == 0   ? executor.run(size, slices, SplineFilterX{in, from_zero, out})
  : axis == 1 ? executor.run(size, slices, SplineFilterY{in, from_zero, out})
              : executor.run(size, slices, SplineFilterZ{in, from_zero, out});
}

Floats filter_for_spline(const Floats& image, int axis) {
  Floats out(image.executor(), image.size());
  filter_for_spline(image.executor(), image, axis, {0, image.size().z}, out);
  return out;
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

/// Of an image with one row a channel.
std::vector<double> sum_rows(const Floats& rows) {
  const std::vector<float> values = rows.download();
  std::vector<double> sums;
  for (auto first = values.begin(); first != values.end(); first += rows.size().x)
    sums.push_back(std::accumulate(first, first + rows.size().x, 0.0));
  return sums;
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

Floats smooth_partly(const Floats& image, float share) { return smooth_some(image, 1, share); }

Floats halve(const Floats& image, float scale) {
  Floats out(image.executor(), halved(image.size()), image.channels());
  image.executor().run(out.all_slices(), Halve{image, scale, out});
  return out;
}

Floats upsample(const Floats& image, Int3 size, float scale) {
  Floats out(image.executor(), size, image.channels());
  image.executor().run(pairs_of(out.all_slices()), Upsample{image, scale, out});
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

void clear_channel(const Floats& image, int channel) {
  image.executor().fill_bytes(image.view().plane(channel).data, 0, count(image.size()) * sizeof(float));
}

Floats widen(const Floats& marks) {
  return make_image<RaiseMarks>(marks.executor(), marks.size(), 1, smooth(marks, 1));
}

Floats channel_sums(const Floats& image) { return sum_columns(sum_slices(image), {1, image.size().x, 1}); }

std::vector<double> sum_channels(const Floats& image) { return sum_rows(sum_slices(image)); }

Floats weighted_sums(const Floats& values, const Floats& weights, int weight_channel) {
  return sum_slices(
      make_image<WeighValues>(values.executor(), values.size(), 2, values, FloatsIn(weights).plane(weight_channel)));
}

double weighted_mean(const Floats& values, const Floats& weights, int weight_channel) {
  const std::vector<double> sums = sum_rows(weighted_sums(values, weights, weight_channel));
  return sums[0] > 0 ? sums[1] / sums[0] : 0;
}

std::vector<std::vector<float>> download_together(std::span<const Floats> images) {
  std::vector<int> starts{0};
  for (const Floats& image : images) starts.push_back(starts.back() + int(image.values()));
  const Floats all(images[0].executor(), {starts.back(), 1, 1});
  for (std::size_t index = 0; index < images.size(); ++index) {
    const Int3 row{int(images[index].values()), 1, 1};
    all.executor().run(row, CopyFloats{{images[index].data(), row}, {}, {starts[index], 0, 0}, row, all});
  }
  const std::vector<float> values = all.download();
  std::vector<std::vector<float>> each;
  for (std::size_t index = 0; index < images.size(); ++index)
    each.emplace_back(values.begin() + starts[index], values.begin() + starts[index + 1]);
  return each;
}

void paste(const Floats& part, const Floats& whole, Int3 first) {
  part.executor().run(part.all_slices(), CopyFloats{part, {}, first, part.size(), whole});
}

void replace_slabs(const Floats& image, const std::vector<Slices>& slabs,
                   const std::function<Slab<float>(Slices)>& make) {
  Slab<float> waiting;
  const auto put_back = [&](Slab<float> next) {
    if (waiting) paste(waiting.held(), image, {0, 0, waiting.first()});
    waiting = std::move(next);
  };
  for (const Slices slices : slabs) put_back(make(slices));
  put_back({});
}

Resampling::Resampling(Int3 size, Double3 stretch, const Box& box, double softening)
    : size_(size), stretch_(stretch), box_(box), needed_(box), softening_(softening) {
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
    const double softening = softening_ * clamped((1 / stretch_[axis] - 1) / 2, 0.0, 1.0);
    Taps taps;
    for (int at = box_.first[axis]; at < box_.end()[axis]; ++at) {
      const CubicKernel kernel(at, stretch_[axis]);
      double sum = 0;
      for (int tap = 0; tap < kernel.taps; ++tap) sum += kernel.weight(tap, softening);
      for (int tap = 0; tap < kernel.taps; ++tap)
        taps.push_back({clamped(kernel.first + tap, 0, size_[axis] - 1) - needed_.first[axis],
                        float(kernel.weight(tap, softening) / sum)});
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

void replace_by_spline(const Floats& image) {
  Executor& executor = image.executor();
  const std::vector<Slices> slabs =
      SlabShape{.whole_bytes = 8, .wanted_bytes = 1, .least_slices = kSplineFilterRadius}.cut(image.size(), 1);
  const auto filtered = [&](int axis, Slices slices) {
    Slab<float> slab(executor, image.size(), 1, slices);
    filter_for_spline(executor, image, axis, slices, slab);
    return slab;
  };
  for (const Slices slices : slabs) filter_for_spline(executor, filtered(0, slices), 1, slices, image);
  replace_slabs(image, slabs, std::bind_front(filtered, 2));
}

}  // namespace volmatch
