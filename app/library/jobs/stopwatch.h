// Wall-clock time.
#pragma once

#include <chrono>

namespace volmatch {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }
  /// The seconds so far, after which it starts again.
  double lap() {
    const double elapsed = seconds();
    *this = {};
    return elapsed;
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace volmatch
