// Medians of wall-clock times.
#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace volmatch::testing {

using Clock = std::chrono::steady_clock;

inline double ms_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

template <class Work>
double time_ms(const Work& work) {
  const auto start = Clock::now();
  work();
  return ms_since(start);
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
