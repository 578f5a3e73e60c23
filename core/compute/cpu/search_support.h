// What both CPU searches need: private copies of windows, and a parallel loop that reports progress.
#pragma once

#include <tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "core/search/search_job.h"

namespace volmatch::cpu {

/// Vectors may read and write this many values past the end of a row.
constexpr int kSlack = 64;

/// A box of a volume with its faces repeated, so that the inner loops never clamp.
template <class T>
class Window {
 public:
  template <class Source>
  void load(View<const Source> volume, Int3 first, Int3 size) {
    size_ = size;
    values_.resize(count(size) + kSlack);
    const int inside_first = clamped(-first.x, 0, size.x);
    const int inside_end = clamped(volume.size.x - first.x, inside_first, size.x);
    T* out = values_.data();
    for (int z = 0; z < size.z; ++z) {
      for (int y = 0; y < size.y; ++y, out += size.x) {
        const Source* in =
            &volume({0, clamped(first.y + y, 0, volume.size.y - 1), clamped(first.z + z, 0, volume.size.z - 1)});
        std::fill(out, out + inside_first, in[0]);
        for (int x = inside_first; x < inside_end; ++x) out[x] = in[first.x + x];
        std::fill(out + inside_end, out + size.x, in[volume.size.x - 1]);
      }
    }
  }

  const T* at(Int3 voxel) const { return values_.data() + offset_of(voxel, size_); }

 private:
  std::vector<T> values_;
  Int3 size_;
};

template <class Work>
void for_each_with_progress(std::int64_t items, const Progress& progress, const Work& work) {
  std::atomic<std::int64_t> done = 0;
  std::mutex reporting;
  // Short runs keep the progress moving and the threads evenly loaded.
  const tbb::blocked_range<std::int64_t> all(0, items, divide_up<std::int64_t>(items, 4096));
  const auto run = [&](const tbb::blocked_range<std::int64_t>& range) {
    work(range.begin(), range.end());
    done += std::int64_t(range.size());
    if (const std::unique_lock lock(reporting, std::try_to_lock); lock) progress(double(done) / double(items));
  };
  tbb::parallel_for(all, run, tbb::simple_partitioner());
}

}  // namespace volmatch::cpu
