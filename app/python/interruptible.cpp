#include "app/python/interruptible.h"

#include <nanobind/nanobind.h>

#include <future>
#include <thread>

namespace volmatch::python {
namespace {

constexpr std::chrono::milliseconds kPatience(50);

// The interpreter's lock guards these.
int running_calls = 0;
std::optional<std::thread::id> ending_thread;

/// Sets Python's exception if so.
bool must_stop() {
  if (!ending_thread || *ending_thread == std::this_thread::get_id()) return PyErr_CheckSignals() != 0;
  PyErr_SetNone(PyExc_SystemExit);
  return true;
}

}  // namespace

void run_interruptibly(const std::function<void(std::stop_token)>& job) {
  if (must_stop()) throw nanobind::python_error();
  std::stop_source stop;
  std::future<void> running = std::async(std::launch::async, std::cref(job), stop.get_token());
  const auto ends_soon = [&] {
    const nanobind::gil_scoped_release unlocked;
    return running.wait_for(kPatience) == std::future_status::ready;
  };
  ++running_calls;
  while (!ends_soon()) {
    if (!stop.stop_requested() && must_stop()) stop.request_stop();
  }
  --running_calls;
  if (stop.stop_requested()) throw nanobind::python_error();
  running.get();
}

void forget_calls_of_other_threads() { running_calls = 0; }

void end_calls_of_other_threads() {
  ending_thread = std::this_thread::get_id();
  while (running_calls > 0) {
    const nanobind::gil_scoped_release unlocked;
    std::this_thread::sleep_for(kPatience);
  }
}

}  // namespace volmatch::python
