#include "app/library/api/fork_gate.h"

#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <thread>

namespace volmatch {

struct ForkGate {
  std::mutex mutex;
  std::condition_variable changed;
  /// It is open if no thread is forking.
  int forking_threads = 0;
  /// Whether running calls must stand still too.
  std::atomic<bool> holds_running_calls = false;
  int running_calls = 0, waiting_threads = 0;
};

namespace {

/// Never destroyed, since a call may outlast the program's end.
ForkGate* fork_gate = new ForkGate;

int running_threads() {
  int running = 0;
  std::error_code ignored;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    std::string status;
    std::getline(std::ifstream(thread.path() / "stat"), status);
    running += int(status.find(") R ") != std::string::npos);
  }
  return running;
}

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
  if (!gate.holds_running_calls) return;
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
  if (gate.changed.wait_for(lock, 1s, [&] { return gate.running_calls == 0; })) return when_idle();
  gate.holds_running_calls = true;
  gate.changed.wait_for(lock, 1s, [&] { return gate.waiting_threads >= gate.running_calls; });
  // TBB's workers look for tasks for a while, under its locks, before they sleep.
  for (int look = 0; look < 200 && running_threads() > 1; ++look) std::this_thread::sleep_for(5ms);
}

void open_fork_gate() {
  const std::lock_guard lock(fork_gate->mutex);
  if (--fork_gate->forking_threads == 0) fork_gate->holds_running_calls = false;
  fork_gate->changed.notify_all();
}

void replace_fork_gate() { fork_gate = new ForkGate; }

}  // namespace volmatch
