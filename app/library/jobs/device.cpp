#include "app/library/jobs/device.h"

#include <fmt/format.h>

#include <utility>

#include "core/compute/cpu/cpu_executor.h"
#include "core/errors.h"
#include "cuda/device_choice.h"

namespace volmatch {

void Device::start(const JobOptions& options) {
  note_ = options.client.note;
  if (options.device == "cpu") {
    starting_ = std::async(std::launch::deferred, [cpu = make_cpu_executor()]() mutable {
      return Choice{std::move(cpu), ""};
    });
    return;
  }
  starting_ = std::async(std::launch::async, [options, cpu = make_cpu_executor()]() mutable {
    try {
      const int index = options.device.starts_with("cuda:") ? std::stoi(options.device.substr(5))
                                                           : cuda::choose_device(cuda::count_devices());
      return Choice{cuda::make_executor(index, options.max_launch_ms), ""};
    } catch (const DeviceError& error) {
      if (options.device != "auto") throw DeviceError(Setting::kDevice, " ", options.device, ": ", error.message());
      return Choice{std::move(cpu), {", because ", error.message()}};
    }
  });
}

Executor& Device::executor() {
  if (!executor_) {
    Choice choice = starting_.get();
    executor_ = std::move(choice.executor);
    std::exchange(note_, {})(
{fmt::format("Using {} ({})", executor_->id(), executor_->description()), choice.why_no_gpu});
  }
  return *executor_;
}

}  // namespace volmatch
