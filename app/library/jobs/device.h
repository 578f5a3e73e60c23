// Chooses and starts the processor.
#pragma once

#include <future>

#include "app/library/jobs/job_options.h"
#include "core/compute/executor.h"
#include "cuda/cuda_executor.h"

namespace volmatch {

inline std::string gpu_name(int index) { return "cuda:" + std::to_string(index); }

/// Says that this process was just forked. If its parent has used a GPU, none can be used from now on.
void forget_parents_gpus();

/// Whether this process, or one that it was forked from, has found a GPU.
bool has_found_gpu();

/// Starts in the background, since a GPU needs about as long as reading the files does.
class Device {
 public:
  /// Call before `executor`.
  void start(const JobOptions& options);
  /// Waits, and says once which processor it is. Throws DeviceError if the options name one that cannot be used.
  Executor& executor();
  /// Likewise, and gives it up.
  std::unique_ptr<Executor> take();

 private:
  struct Choice {
    std::unique_ptr<Executor> executor;
    Message why_no_gpu;
  };
  Client::Listener note_;
  std::future<Choice> starting_;
  std::unique_ptr<Executor> executor_;
};

/// What works beside `first`, for so many executors on each GPU or on the CPU. Those are on all of `gpus`, unless
/// `asked` names one.
std::vector<std::string> further_devices(const std::string& asked, const std::string& first, int per_device,
                                         const std::function<int()>& gpus = cuda::count_devices);

/// Starts them side by side. One that cannot be used is left out, with a warning.
std::vector<std::unique_ptr<Executor>> start_devices(const std::vector<std::string>& names, JobOptions options);

}  // namespace volmatch
