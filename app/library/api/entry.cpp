#include "app/library/api/entry.h"

#include <tbb/concurrent_queue.h>
#include <tbb/task_arena.h>

#include "app/library/api/conversions.h"
#include "volmatch/errors.h"

namespace volmatch {
namespace {

/// TBB would make an arena for each calling thread, and often keeps it when the thread has ended. So a program that
/// calls from a new thread each time, as the Python package does, would grow.
void run_in_kept_arena(const std::function<void()>& job) {
  // Never destroyed, since TBB may have ended first.
  static auto* const idle = new tbb::concurrent_queue<tbb::task_arena*>;
  tbb::task_arena* arena = nullptr;
  if (!idle->try_pop(arena)) arena = new tbb::task_arena;
  const auto give_back = [](tbb::task_arena* lent) { idle->push(lent); };
  std::unique_ptr<tbb::task_arena, decltype(give_back)>(arena)->execute(job);
}

[[noreturn]] void throw_public(const Error& error) {
  const std::string text = error.message().worded(public_name);
  if (error.kind() == ErrorKind::kOutput) throw api::OutputError(text);
  if (error.kind() == ErrorKind::kDevice) throw api::DeviceError(text);
  throw api::InputError(text);
}

}  // namespace

void enter(const std::function<void()>& job) try { run_in_kept_arena(job); } catch (const Error& error) {
  throw_public(error);
} catch (const std::bad_alloc&) {
  throw_public(current_error());
}

}  // namespace volmatch
