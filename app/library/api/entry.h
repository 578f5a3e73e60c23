// The frame around every public function that does work.
#pragma once

#include <functional>
#include <optional>

#include "app/library/jobs/job_options.h"
#include "volmatch/options.h"

namespace volmatch {

/// Checks the options, and runs `job` with them, on threads that outlast the caller's. It turns the library's errors
/// into the public ones. The caller's own exceptions pass.
void enter(const api::CommonOptions& common, const std::function<void(const JobOptions&)>& job);

template <class Job>
auto entered(const api::CommonOptions& common, const Job& job) {
  std::optional<std::invoke_result_t<Job, const JobOptions&>> result;
  enter(common, [&](const JobOptions& options) { result = job(options); });
  return *std::move(result);
}

/// Ends TBB's threads, unless another library in the process uses them, so that a forked child can start its own. The
/// next call starts them again. No call may be running.
void end_worker_threads();

}  // namespace volmatch
