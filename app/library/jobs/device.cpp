#include "app/library/jobs/device.h"

#include <fmt/format.h>

#include <atomic>
#include <utility>

#include "core/compute/cpu/cpu_executor.h"
#include "core/errors.h"
#include "cuda/device_choice.h"

namespace volmatch {
namespace {

std::atomic<bool> has_started_cuda = false, parent_started_cuda = false;

}  // namespace

void forget_parents_gpus() { parent_started_cuda = has_started_cuda.load(); }

bool has_found_gpu() { return has_started_cuda; }

void Device::start(const JobOptions& options) {
  note_ = options.client.note;
  if (options.device == "cpu") {
    starting_ = std::async(std::launch::deferred, [cpu = make_cpu_executor(), why = options.why_no_gpu]() mutable {
      return Choice{std::move(cpu), why};
    });
    return;
  }
  starting_ = std::async(std::launch::async, [options, cpu = make_cpu_executor()]() mutable {
    try {
      if (parent_started_cuda) {
        throw DeviceError("this process is a fork of one that has used CUDA, and so cannot use it; start it by spawn");
      }
      const int gpus = cuda::count_devices();
      has_started_cuda = true;
      const int index =
          options.device.starts_with("cuda:") ? std::stoi(options.device.substr(5)) : cuda::choose_device(gpus);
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
    std::exchange(note_,
                  {})({fmt::format("Using {} ({})", executor_->id(), executor_->description()), choice.why_no_gpu});
  }
  return *executor_;
}

std::unique_ptr<Executor> Device::take() {
  executor();
  return std::move(executor_);
}

std::vector<std::string> further_devices(const std::string& asked, const std::string& first, int per_device,
                                         const std::function<int()>& gpus) {
  const bool takes_all = first != "cpu" && !asked.starts_with("cuda:");
  const int devices = takes_all ? gpus() : 1;
  std::vector<std::string> names;
  for (int worker = 1; worker < devices * per_device; ++worker)
    names.push_back(takes_all ? gpu_name((std::stoi(first.substr(5)) + worker) % devices) : first);
  return names;
}

std::vector<std::unique_ptr<Executor>> start_devices(const std::vector<std::string>& names, JobOptions options) {
  std::vector<Device> devices(names.size());
  for (std::size_t index = 0; index < names.size(); ++index) {
    options.device = names[index];
    devices[index].start(options);
  }
  std::vector<std::unique_ptr<Executor>> started;
  for (Device& device : devices) {
    try {
      started.push_back(device.take());
    } catch (const DeviceError& error) {
      options.client.warn({"going on with one worker less: ", error.message()});
    }
  }
  return started;
}

}  // namespace volmatch
