// Medians of wall-clock times.
#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace volmatch::testing {

template <class Work>
double time_ms(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

template <class Work>
double median_ms(int runs, const Work& work) {
  std::vector<double> times(runs);
  for (double& time : times) time = time_ms(work);
  return median(times);
}

}  // namespace volmatch::testing
