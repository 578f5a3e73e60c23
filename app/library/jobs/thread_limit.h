// How many threads a job may use.
#pragma once

#include <tbb/global_control.h>
#include <tbb/info.h>

#include <optional>

#include "core/control_groups.h"

namespace volmatch {

/// While it lives, the process uses at most `threads` or, if that is 0, as many as its CPU quota pays for. Further
/// threads would use up each period's quota early, and then all of them would stand still.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads) {
    static const int kQuota = cores_in_quota().value_or(0);
    if (threads == 0 && kQuota < tbb::info::default_concurrency()) threads = kQuota;
    if (threads > 0) control_.emplace(tbb::global_control::max_allowed_parallelism, threads);
  }

  static int in_force() { return int(tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism)); }

 private:
  std::optional<tbb::global_control> control_;
};

}  // namespace volmatch
