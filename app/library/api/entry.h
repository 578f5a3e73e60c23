// The frame around every public function that does work.
#pragma once

#include <functional>
#include <optional>

namespace volmatch {

/// Runs `job` with threads that outlast the caller's, and turns the library's errors into the public ones. The caller's
/// own exceptions pass.
void enter(const std::function<void()>& job);

template <class Job>
auto entered(const Job& job) {
  std::optional<decltype(job())> result;
  enter([&] { result = job(); });
  return *std::move(result);
}

}  // namespace volmatch
