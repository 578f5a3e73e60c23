#include "core/value_statistics.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>
#include <tbb/parallel_sort.h>

#include <algorithm>

#include "core/array_ref.h"

namespace volmatch {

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

Int3 scattered_voxel(std::int64_t index, Int3 size) {
  const Double3 turns = Double3{0.8191725133961645, 0.6710436067037893, 0.5497004779019703} * double(index) + 0.5;
  return ((turns - turns.as<int>().as<double>()) * size.as<double>()).as<int>();
}

std::vector<double> sorted_sample(Int3 size, const std::function<double(Int3)>& value_at) {
  constexpr std::size_t kWanted = 8192;
  // A small mask, or a volume that is mostly NaN, needs many tries.
  const std::int64_t tries = std::min<std::int64_t>(count(size), 128 * kWanted);
  std::vector<double> sample;
  // Nearly every voxel misses the cache, so all threads fetch them.
  for (std::int64_t first = 0; first < tries && sample.size() < kWanted; first += kWanted) {
    std::vector<double> values(std::min<std::int64_t>(kWanted, tries - first));
    tbb::parallel_for(tbb::blocked_range<std::int64_t>(0, std::ssize(values), 512), [&](const auto& part) {
      for (std::int64_t index = part.begin(); index < part.end(); ++index)
        values[index] = value_at(scattered_voxel(first + index, size));
    });
    std::ranges::copy_if(values, std::back_inserter(sample), [](double value) { return std::isfinite(value); });
  }
  sample.resize(std::min(sample.size(), kWanted));
  tbb::parallel_sort(sample);
  return sample;
}

std::vector<double> sorted_sample(const Volume& volume) {
  return sorted_sample(volume.grid.size, ArrayRef::packed(volume.memory.data(), volume.type, volume.grid.size));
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
