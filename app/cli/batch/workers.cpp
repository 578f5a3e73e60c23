#include "app/cli/batch/workers.h"

#include "app/cli/console.h"
#include "core/errors.h"
#include "cuda/cuda_executor.h"

namespace volmatch::app {

Workers::Workers(const CommonOptions& common) : common_(common) { devices_.emplace_back().start(common); }

void Workers::wait_until_ready(int per_gpu, int on_cpu) {
  const std::string first = devices_[0].executor().id();
  const bool takes_all = first != "cpu" && !common_.device.starts_with("cuda:");
  const int devices = takes_all ? cuda::count_devices() : 1;
  for (int worker = 1; worker < devices * (first == "cpu" ? on_cpu : per_gpu); ++worker) {
    CommonOptions own = common_;
    own.device = takes_all ? "cuda:" + std::to_string((std::stoi(first.substr(5)) + worker) % devices) : first;
    devices_.emplace_back().start(own);
  }
  for (Device& device : devices_) {
    try {
      all_.push_back(&device.executor());
      idle_.push(all_.back());
    } catch (const DeviceError& error) {
      console::warn({"going on with one worker less: ", error.message()});
    }
  }
}

void Workers::lend(const std::function<void(Executor&)>& work) {
  Executor* worker = nullptr;
  idle_.pop(worker);
  const auto give_back = [this](Executor* lent) { idle_.push(lent); };
  const std::unique_ptr<Executor, decltype(give_back)> loan(worker, give_back);
  work(*loan);
}

}  // namespace volmatch::app
