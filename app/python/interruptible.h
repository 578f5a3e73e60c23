// Runs a call of the library without the interpreter's lock, and stops it on Ctrl-C or when the interpreter ends.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>

namespace volmatch::python {

/// `job` gets a thread of its own, since Python handles signals only on the one that called.
void run_interruptibly(const std::function<void(std::stop_token)>& job);

template <class Job>
auto interruptible(const Job& job) {
  std::optional<decltype(job(std::stop_token()))> result;
  run_interruptibly([&](std::stop_token stop) { result = job(std::move(stop)); });
  return *std::move(result);
}

/// For a forked child, which has none of the threads that were in a call.
void forget_calls_of_other_threads();

/// For `atexit`. A daemon thread that came back from a call after that would abort the process.
void end_calls_of_other_threads();

}  // namespace volmatch::python
