#include "app/library/batch/workers.h"

#include "core/errors.h"

namespace volmatch {

void Workers::wait_until_ready(int per_gpu, int on_cpu) {
  all_ = {&calls_[0].get()};
  JobOptions further = options_;
  for (const std::string& device : further_devices(options_.device, all_[0]->id(), per_gpu, on_cpu)) {
    further.device = device;
    calls_.emplace_back(further);
  }
  for (std::size_t index = 1; index < calls_.size(); ++index) {
    try {
      all_.push_back(&calls_[index].get());
    } catch (const DeviceError& error) {
      options_.client.warn({"going on with one worker less: ", error.message()});
    }
  }
  for (Executor* worker : all_) idle_.push(worker);
}

void Workers::lend(const std::function<void(Executor&)>& work) {
  Executor* worker = nullptr;
  idle_.pop(worker);
  const auto give_back = [this](Executor* lent) { idle_.push(lent); };
  const std::unique_ptr<Executor, decltype(give_back)> loan(worker, give_back);
  work(*loan);
}

}  // namespace volmatch
