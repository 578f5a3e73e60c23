// The executors that no call is using. Starting a GPU takes several times as long as a registration on it.
#pragma once

#include <map>
#include <mutex>

#include "app/library/jobs/job_options.h"
#include "core/compute/executor.h"

namespace volmatch {

class WarmDevices {
 public:
  static WarmDevices& of_process();

  /// For a forked child. It must neither use nor free what belongs to its parent's CUDA context.
  static void abandon();

  bool has(const JobOptions& options);
  /// One that was kept for such options, or else a new one. Throws DeviceError.
  std::unique_ptr<Executor> take(const JobOptions& options);
  void keep(const JobOptions& options, std::unique_ptr<Executor> executor);
  void clear();

 private:
  std::mutex mutex_;
  /// By the device that was asked for, and the launch limit.
  std::multimap<std::pair<std::string, double>, std::unique_ptr<Executor>> idle_;
};

}  // namespace volmatch
