#include "app/cli/device.h"

#include <fmt/format.h>

#include "app/cli/console.h"
#include "core/compute/cpu/cpu_executor.h"
#include "core/errors.h"
#include "cuda/device_choice.h"

namespace volmatch::app {

void Device::start(const CommonOptions& common) {
  if (common.device == "cpu") {
    starting_ = std::async(std::launch::deferred, [cpu = make_cpu_executor()]() mutable {
      return Choice{std::move(cpu), ""};
    });
    return;
  }
  starting_ = std::async(std::launch::async, [common, cpu = make_cpu_executor()]() mutable {
    try {
      const int index = common.device.starts_with("cuda:") ? std::stoi(common.device.substr(5))
                                                           : cuda::choose_device(cuda::count_devices());
      return Choice{cuda::make_executor(index, common.max_launch_ms), ""};
    } catch (const DeviceError& error) {
      if (common.device != "auto") throw DeviceError("--device ", common.device, ": ", error.message());
      return Choice{std::move(cpu), {", because ", error.message()}};
    }
  });
}

Executor& Device::executor() {
  if (!executor_) {
    Choice choice = starting_.get();
    executor_ = std::move(choice.executor);
    console::note({fmt::format("Using {} ({})", executor_->id(), executor_->description()), choice.why_no_gpu});
  }
  return *executor_;
}

}  // namespace volmatch::app
