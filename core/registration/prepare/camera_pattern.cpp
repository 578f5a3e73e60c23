#include "core/registration/prepare/camera_pattern.h"

#include <algorithm>
#include <array>

#include "core/compute/cpu/cpu_executor.h"
#include "core/compute/filters.h"
#include "core/fields/tally.h"
#include "core/geometry/scatter.h"
#include "core/registration/prepare/probing.h"

namespace volmatch {
namespace {

constexpr int kProbedSlices = 8, kProbedPixels = 128;
/// A pixel, and its neighbours along x and along y.
constexpr Int3 kCross[] = {{0, 0, 0}, {-1, 0, 0}, {1, 0, 0}, {0, -1, 0}, {0, 1, 0}};

int slice_among(int index, int taken, Slices slices) {
  return slices.first + (2 * index + 1) * (slices.end - slices.first) / (2 * taken);
}

/// NaN if fewer than half are known. It reorders them.
double median_of_known(std::span<double> values) {
  const auto is_finite = [](double value) { return std::isfinite(value); };
  const auto known = std::partition(values.begin(), values.end(), is_finite) - values.begin();
  return 2 * known >= std::ssize(values) ? quantile(values.first(known), 0.5) : kMissing;
}

/// The first and the second difference along an axis at some pixels, each as a median over slices.
struct LastingDifferences {
  std::vector<double> first, second;
};

/// Along x and along y. The pixels lie near the middle, so that little of a large volume is read.
std::array<LastingDifferences, 2> probe_differences(const Scan& scan, Slices slices) {
  constexpr int kHeldWindow = 256, kStreamedWindow = 64, kInSlice = kProbedPixels * int(std::size(kCross));
  const Int3 size = scan.source().grid().size,
             window = lesser(size - 2, Int3::all(scan.is_streamed() ? kStreamedWindow : kHeldWindow));
  std::vector<Int3> places;
  for (int slice = 0; slice < kProbedSlices; ++slice) {
    for (int pixel = 0; pixel < kProbedPixels; ++pixel) {
      Int3 centre = (size - window) / 2 + scattered_voxel(pixel, window);
      centre.z = slice_among(slice, kProbedSlices, slices);
      for (const Int3 step : kCross) places.push_back(centre + step);
    }
  }
  const std::vector<double> values = probe_scan(scan, ValueProbe{}, places, kInSlice);
  std::array<LastingDifferences, 2> along;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    for (std::size_t pixel = 0; pixel < kProbedPixels; ++pixel) {
      double first[kProbedSlices], second[kProbedSlices];
      for (std::size_t slice = 0; slice < kProbedSlices; ++slice) {
        const double* cross = &values[slice * kInSlice + pixel * std::size(kCross)];
        first[slice] = cross[2 * axis + 2] - cross[0];
        second[slice] = first[slice] + cross[2 * axis + 1] - cross[0];
      }
      along[axis].first.push_back(median_of_known(first));
      along[axis].second.push_back(median_of_known(second));
    }
  }
  return along;
}

bool is_shared_pattern(const LastingDifferences& a, const LastingDifferences& b) {
  // Independent pixels give the root of 3, a sharp edge the root of 2, and anything blurred less.
  constexpr double kLeastAbruptness = 1.45;
  // Chance gives a half, give or take 0.045.
  constexpr double kLeastAgreement = 0.7;
  int agreeing = 0;
  std::vector<double> first, second;
  for (std::size_t pixel = 0; pixel < kProbedPixels; ++pixel) {
    agreeing += int(a.second[pixel] * b.second[pixel] > 0);
    first.push_back(std::abs(a.first[pixel] + b.first[pixel]));
    second.push_back(std::abs(a.second[pixel] + b.second[pixel]));
  }
  return agreeing >= kLeastAgreement * kProbedPixels &&
         median_of_known(second) > kLeastAbruptness * median_of_known(first);
}

/// A lattice in the sample can pass for a pattern if it has moved by about a whole cell. But it repeats along `axis`.
bool repeats(FloatsIn pattern, int axis) {
  constexpr int kShortestPeriod = 3, kLongestPeriod = 64, kPlaces = 2048;
  constexpr double kLeastCorrelation = 0.6;
  const Int3 step = Int3::unit(axis);
  for (int period = kShortestPeriod; period <= lesser(kLongestPeriod, pattern.size[axis] / 3); ++period) {
    double products = 0, squares = 0;
    for (int place = 0; place < kPlaces; ++place) {
      const Int3 at = scattered_voxel(place, pattern.size - step * period);
      products += 2 * pattern(at) * pattern(at + step * period);
      squares += squared(pattern(at)) + squared(pattern(at + step * period));
    }
    if (products > kLeastCorrelation * squares) return true;
  }
  return false;
}

}  // namespace

bool share_camera_pattern(const Scan& fixed, const Scan& moving) {
  constexpr int kFewestPixels = 16;
  const Int3 size = fixed.source().grid().size, other = moving.source().grid().size;
  if (size.x != other.x || size.y != other.y || lesser(size.x, size.y) < kFewestPixels ||
      lesser(size.z, other.z) < kProbedSlices)
    return false;
  // In the same slices, two copies of one scan would share their noise.
  const auto a = probe_differences(fixed, {0, size.z / 2}), b = probe_differences(moving, {other.z / 2, other.z});
  const auto varies_along = [&](int axis) {
    return is_shared_pattern(a[axis], b[axis]) && !repeats({fixed.camera_pattern().data(), {size.x, size.y, 1}}, axis);
  };
  return varies_along(0) || varies_along(1);
}

std::vector<float> measure_camera_pattern(const Scan& scan) {
  constexpr int kMostSlices = 31, kSurroundingPasses = 8;
  const Int3 size = scan.source().grid().size, plane{size.x, size.y, 1};
  const int slices = lesser(size.z, kMostSlices);
  std::vector<float> medians(count(plane));
  for (const Box& band : split_into_tiles(plane, {size.x, 256, 1})) {
    const std::int64_t pixels = count(band.size);
    std::vector<Int3> places(pixels * slices);
    for (std::int64_t index = 0; index < std::ssize(places); ++index) {
      places[index] = band.first + voxel_at(index % pixels, band.size);
      places[index].z = slice_among(int(index / pixels), slices, {0, size.z});
    }
    const std::vector<double> values = probe_scan(scan, ValueProbe{}, places, pixels);
    tbb::parallel_for(std::int64_t{0}, pixels, [&](std::int64_t pixel) {
      double column[kMostSlices];
      for (int slice = 0; slice < slices; ++slice) column[slice] = values[slice * pixels + pixel];
      medians[offset_of(band.first, plane) + pixel] = float(median_of_known(std::span(column).first(slices)));
    });
  }
  const std::unique_ptr<Executor> host = make_cpu_executor();
  const Floats own = Floats::uploaded(*host, medians.data(), plane);
  std::vector<float> pattern = combine(own, 1, smooth(own, kSurroundingPasses), -1).download();
  std::ranges::replace_if(
      pattern, [](float value) { return !std::isfinite(value); }, 0);
  return pattern;
}

}  // namespace volmatch
