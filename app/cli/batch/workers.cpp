#include "app/cli/batch/workers.h"

namespace volmatch::app {

Workers::Workers(const CommonOptions& common) : common_(common) { first_.start(common); }

void Workers::wait_until_ready(int per_gpu, int on_cpu) {
  all_ = {&first_.executor()};
  others_ = start_devices(further_devices(common_.device, all_[0]->id(), per_gpu, on_cpu), common_);
  for (const std::unique_ptr<Executor>& other : others_) all_.push_back(other.get());
  for (Executor* worker : all_) idle_.push(worker);
}

void Workers::lend(const std::function<void(Executor&)>& work) {
  Executor* worker = nullptr;
  idle_.pop(worker);
  const auto give_back = [this](Executor* lent) { idle_.push(lent); };
  const std::unique_ptr<Executor, decltype(give_back)> loan(worker, give_back);
  work(*loan);
}

}  // namespace volmatch::app
