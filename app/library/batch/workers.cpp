#include "app/library/batch/workers.h"

#include <fmt/format.h>

#include <future>

#include "app/library/jobs/thread_limit.h"
#include "core/available_memory.h"
#include "core/errors.h"

namespace volmatch {

int Workers::chosen_number(const Needs& largest) {
  // One pair leaves a GPU idle while the host decides, and a small one cannot be spread over many cores.
  constexpr std::int64_t kMostOnGpu = 6, kMostGpuBytes = std::int64_t{2} << 30, kBytesForCore = 16 << 20;
  const std::int64_t each = greater<std::int64_t>(1, largest.plan.working_bytes);
  const std::int64_t room = options_.memory.value_or(first().usable_memory()) / 2;
  if (!first().shares_host_memory())
    return int(clamped<std::int64_t>(lesser(room, kMostGpuBytes) / each, 1, kMostOnGpu));
  const std::int64_t threads = ThreadLimit::in_force();
  return int(greater<std::int64_t>(1, lesser(room / each, threads / divide_up(each, kBytesForCore))));
}

void Workers::start_others(std::optional<int> asked, const Needs& largest, std::size_t pairs) {
  all_ = {&first()};
  std::vector<std::string> devices =
      further_devices(options_.device, first().id(), asked.value_or(chosen_number(largest)));
  if (!asked) devices.resize(lesser(devices.size(), greater<std::size_t>(pairs, 1) - 1));
  JobOptions further = options_;
  for (const std::string& device : devices) {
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
  // While one pair is computed, one is read and one is written.
  const std::int64_t affordable = available_host_memory() / greater<std::int64_t>(1, largest.host(first()) / 4 * 5);
  lanes_ =
      clamped<std::int64_t>(affordable, 1, first().shares_host_memory() ? std::ssize(all_) + 2 : 3 * std::ssize(all_));
  options_.client.detail(fmt::format("Up to {} pairs are in memory at a time", lanes_));
}

void Workers::lend(const std::function<void(Executor&)>& work) {
  Executor* worker = nullptr;
  idle_.pop(worker);
  const auto give_back = [this](Executor* lent) { idle_.push(lent); };
  const std::unique_ptr<Executor, decltype(give_back)> loan(worker, give_back);
  work(*loan);
}

void Workers::for_each(std::size_t pairs, const Step& work, const Step& then_in_turn) const {
  std::vector<std::promise<void>> ended(pairs);
  std::atomic<std::size_t> next = 0;
  const auto see_pairs_through = [&] {
    for (std::size_t turn = next++; turn < pairs; ended[turn].set_value(), turn = next++) {
      try {
        work(turn);
        if (!then_in_turn) continue;
        if (turn > 0) ended[turn - 1].get_future().get();
        then_in_turn(turn);
      } catch (...) {
        next = pairs;
        ended[turn].set_exception(std::current_exception());
        throw;
      }
    }
  };
  std::vector<std::future<void>> running(lesser<std::size_t>(lanes_, pairs));
  for (std::future<void>& lane : running) lane = std::async(std::launch::async, see_pairs_through);
  for (std::future<void>& lane : running) lane.get();
}

}  // namespace volmatch
