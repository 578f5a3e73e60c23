#include "core/value_statistics.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "core/array_ref.h"
#include "core/geometry/scatter.h"

namespace volmatch {
namespace {

/// A radix sort. A GPU waits for it, and voxels differ in few of a double's bytes.
void sort_finite(std::vector<double>& values) {
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
  // Unlike flipping all bits, negating leaves the low zeros.
  const auto key_of = [](double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    return bits >= kSign ? kSign - (bits - kSign) : kSign + bits;
  };
  std::uint64_t differing = 0;
  for (const double value : values) differing |= key_of(value) ^ key_of(values[0]);
  std::vector<double> sorted(values.size());
  for (int shift = 0; differing != 0; shift += 8, differing >>= 8) {
    const int same = std::countr_zero(differing);
    shift += same, differing >>= same;
    std::array<int, 256> places{};
    for (const double value : values) ++places[key_of(value) >> shift & 255];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0);
    for (const double value : values) sorted[places[key_of(value) >> shift & 255]++] = value;
    values.swap(sorted);
  }
}

}  // namespace

ValueRange value_range(const Volume& volume) {
  return volume.visit([]<class T>(std::span<const T> values) {
    const auto scan = [&](const tbb::blocked_range<std::size_t>& part, ValueRange range) {
      T low = std::numeric_limits<T>::max();
      T high = std::numeric_limits<T>::lowest();
      for (const T value : values.subspan(part.begin(), part.size())) {
        if (!std::isfinite(value)) continue;
        low = lesser(low, value);
        high = greater(high, value);
      }
      return low <= high ? range.joined({double(low), double(high)}) : range;
    };
    return tbb::parallel_reduce(tbb::blocked_range<std::size_t>(0, values.size(), 1 << 16), ValueRange{}, scan,
                                std::mem_fn(&ValueRange::joined));
  });
}

std::vector<double> sorted_sample(std::int64_t voxels, const std::function<std::vector<double>(int, int)>& values_of) {
  constexpr int kWanted = 8192;
  // A small mask, or a volume that is mostly NaN, needs many tries.
  const auto tries = int(lesser(voxels, std::int64_t{128} * kWanted));
  std::vector<double> sample;
  sample.reserve(kWanted);
  for (int first = 0; first < tries && sample.size() < kWanted; first += kWanted) {
    for (const double value : values_of(first, lesser(kWanted, tries - first))) {
      if (std::isfinite(value) && sample.size() < kWanted) sample.push_back(value);
    }
  }
  sort_finite(sample);
  return sample;
}

std::vector<double> sorted_sample(const Volume& volume) {
  const ArrayRef voxels = ArrayRef::packed(volume.memory.data(), volume.type, volume.grid.size);
  return sorted_sample(count(voxels.size), [&](int first, int places) {
    std::vector<double> values(places);
    for (int index = 0; index < places; ++index) values[index] = voxels(scattered_voxel(first + index, voxels.size));
    return values;
  });
}

ValueRange usual_range(std::vector<double> sample) {
  if (sample.empty()) return {};
  const double median = sample[sample.size() / 2];
  const auto [first, last] = std::equal_range(sample.begin(), sample.end(), median);
  sample.erase(first + 1, last);
  const std::size_t tail = sample.size() / 50;
  return {std::min(median, sample[tail]), std::max(median, sample[sample.size() - 1 - tail])};
}

}  // namespace volmatch
