#include "app/library/api/fork_gate.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace volmatch {

struct ForkGate {
  std::mutex mutex;
  std::condition_variable changed;
  /// It is open if no thread is forking.
  std::atomic<int> forking_threads = 0;
  int running_calls = 0, waiting_threads = 0;
};

namespace {

/// Never destroyed, since a call may outlast the program's end.
ForkGate* fork_gate = new ForkGate;

}  // namespace

RunningCall::RunningCall() : gate_(*fork_gate) {
  std::unique_lock lock(gate_.mutex);
  gate_.changed.wait(lock, [this] { return gate_.forking_threads == 0; });
  ++gate_.running_calls;
}

RunningCall::~RunningCall() {
  const std::lock_guard lock(gate_.mutex);
  --gate_.running_calls;
  gate_.changed.notify_all();
}

void wait_while_forking() {
  ForkGate& gate = *fork_gate;
  if (gate.forking_threads == 0) return;
  std::unique_lock lock(gate.mutex);
  ++gate.waiting_threads;
  gate.changed.notify_all();
  gate.changed.wait(lock, [&] { return gate.forking_threads == 0; });
  --gate.waiting_threads;
}

void close_fork_gate(void (*when_idle)()) {
  using namespace std::chrono_literals;
  ForkGate& gate = *fork_gate;
  std::unique_lock lock(gate.mutex);
  ++gate.forking_threads;
  gate.changed.wait_for(lock, 1s, [&] { return gate.waiting_threads >= gate.running_calls; });
  if (gate.running_calls == 0) return when_idle();
  // TBB's workers look for tasks for a moment, under its locks, before they sleep.
  std::this_thread::sleep_for(10ms);
}

void open_fork_gate() {
  const std::lock_guard lock(fork_gate->mutex);
  --fork_gate->forking_threads;
  fork_gate->changed.notify_all();
}

void replace_fork_gate() { fork_gate = new ForkGate; }

}  // namespace volmatch
