#include "app/library/api/entry.h"

#include <tbb/concurrent_queue.h>
#include <tbb/task_arena.h>

#include "app/library/api/call.h"
#include "app/library/api/conversions.h"
#include "app/library/jobs/thread_limit.h"
#include "volmatch/errors.h"

namespace volmatch {
namespace {

/// TBB would make an arena for each calling thread, and often keeps it when the thread has ended. So a program that
/// calls from a new thread each time, as the Python package does, would grow. Never destroyed, since TBB may have ended
/// first.
auto* const idle_arenas = new tbb::concurrent_queue<tbb::task_arena*>;

void run_in_kept_arena(const std::function<void()>& job) {
  tbb::task_arena* arena = nullptr;
  if (!idle_arenas->try_pop(arena)) arena = new tbb::task_arena;
  const auto give_back = [](tbb::task_arena* lent) { idle_arenas->push(lent); };
  std::unique_ptr<tbb::task_arena, decltype(give_back)>(arena)->execute(job);
}

[[noreturn]] void throw_public(const Error& error, api::Wording wording) {
  const std::string text = worded(error.message(), Wording(wording));
  if (error.kind() == ErrorKind::kOutput) throw api::OutputError(text);
  if (error.kind() == ErrorKind::kDevice) throw api::DeviceError(text);
  if (error.kind() == ErrorKind::kUsage) throw api::UsageError(text);
  throw api::InputError(text);
}

}  // namespace

void enter(const api::CommonOptions& common, const std::function<void(const JobOptions&)>& job) try {
  check_stop(common.stop);
  const JobOptions options = from_public(common);
  const RunningCall running;
  const ThreadLimit thread_limit(options.threads);
  run_in_kept_arena([&] { job(options); });
} catch (const Error& error) {
  throw_public(error, common.wording);
} catch (const std::bad_alloc&) {
  throw_public(current_error(), common.wording);
}

void end_worker_threads() {
  if (idle_arenas->empty()) return;
  tbb::task_scheduler_handle scheduler{tbb::attach{}};
  for (tbb::task_arena* arena = nullptr; idle_arenas->try_pop(arena);) delete arena;
  tbb::finalize(scheduler, std::nothrow);
}

}  // namespace volmatch
