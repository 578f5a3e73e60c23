// Runs a call of the library without the interpreter's lock, and stops it on Ctrl-C.
#pragma once

#include <nanobind/nanobind.h>

#include <future>
#include <stop_token>

namespace volmatch::python {

/// `job` takes a stop token. It gets a thread of its own, since Python handles signals only on the one that called.
template <class Job>
auto interruptible(const Job& job) {
  std::stop_source stop;
  auto running = std::async(std::launch::async, [&] { return job(stop.get_token()); });
  const auto ends_soon = [&] {
    const nanobind::gil_scoped_release unlocked;
    return running.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
  };
  while (!ends_soon()) {
    if (PyErr_CheckSignals() == 0) continue;
    stop.request_stop();
    while (!ends_soon()) continue;
    throw nanobind::python_error();
  }
  return running.get();
}

}  // namespace volmatch::python
