#include "core/compute/in_turn.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace volmatch {
namespace {

struct Stopped {};

class Turns {
 public:
  void check() {
    const std::scoped_lock lock(mutex_);
    if (failure_) throw Stopped();
  }
  void await(std::size_t index) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return done_ == index || failure_; });
    if (failure_) throw Stopped();
  }
  void pass() {
    const std::scoped_lock lock(mutex_);
    ++done_;
    changed_.notify_all();
  }
  void fail(std::exception_ptr failure) {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = std::move(failure);
    changed_.notify_all();
  }
  /// Once all threads have ended.
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t done_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

void run_in_turn(std::span<Executor* const> executors, std::size_t jobs, const TurnJob& job, const Progress& progress) {
  Turns turns;
  std::atomic<std::size_t> next = 0;
  const auto work = [&](Executor* executor, const Progress& told) {
    try {
      const Progress checked([&](double share) { turns.check(), told(share); });
      for (std::size_t index = next++; index < jobs; index = next++) {
        job(index, *executor, checked.step(index, jobs), [&] { turns.await(index); });
        turns.pass();
      }
    } catch (...) {
      turns.fail(std::current_exception());
    }
  };
  {
    std::vector<std::jthread> threads;
    for (Executor* executor : executors.subspan(1)) threads.emplace_back(work, executor, Progress());
    work(executors[0], progress);
  }
  turns.rethrow();
}

}  // namespace volmatch
