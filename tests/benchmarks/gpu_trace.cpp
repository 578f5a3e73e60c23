#include "tests/benchmarks/gpu_trace.h"

#include <cupti.h>
#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <regex>
#include <stdexcept>
#include <vector>

namespace volmatch::testing {
namespace {

struct Activity {
  std::string name;
  std::uint64_t start, end;  ///< In nanoseconds.
  std::uint64_t size;        ///< Threads, or bytes.
};

/// CUPTI's callbacks take no argument of ours.
std::vector<Activity> activities;

void check(CUptiResult result) {
  if (result != CUPTI_SUCCESS) throw std::runtime_error(fmt::format("CUPTI failed with status {}", int(result)));
}

std::string short_name(const std::string& mangled) {
  const std::unique_ptr<char, decltype(&std::free)> full(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
  static const std::regex before_parameters(R"((\w+)[<(])");
  std::cmatch match;
  return full && std::regex_search(full.get(), match, before_parameters) ? match.str(1) : mangled;
}

void lend_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  // CUPTI clears one for each thread, while that thread waits.
  *bytes = 128 << 10;
  *buffer = new std::uint8_t[*bytes];
  *most_records = 0;
}

void read_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer, std::size_t /*bytes*/,
                 std::size_t used) {
  for (CUpti_Activity* record = nullptr; cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      const auto& kernel = *reinterpret_cast<const CUpti_ActivityKernel9*>(record);
      activities.push_back({kernel.name, kernel.start, kernel.end, std::uint64_t(kernel.gridX) * kernel.blockX});
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      const auto& copy = *reinterpret_cast<const CUpti_ActivityMemcpy5*>(record);
      activities.push_back(
          {copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD ? "upload" : "download", copy.start, copy.end, copy.bytes});
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
      const auto& fill = *reinterpret_cast<const CUpti_ActivityMemset4*>(record);
      activities.push_back({"fill", fill.start, fill.end, fill.bytes});
    }
  }
  delete[] buffer;
}

struct Span {
  std::uint64_t start = 0, end = 0;
};

/// The first run under CUPTI is slow, so the second counts.
Span record(const std::function<void()>& work) {
  constexpr CUpti_ActivityKind kKinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                           CUPTI_ACTIVITY_KIND_MEMSET};
  check(cuptiActivityRegisterCallbacks(lend_buffer, read_buffer));
  for (const CUpti_ActivityKind kind : kKinds) check(cuptiActivityEnable(kind));
  Span span;
  for (int run = 0; run < 2; ++run) {
    activities.clear();
    check(cuptiGetTimestamp(&span.start));
    work();
    check(cuptiGetTimestamp(&span.end));
    check(cuptiActivityFlushAll(0));
  }
  for (const CUpti_ActivityKind kind : kKinds) check(cuptiActivityDisable(kind));
  std::ranges::sort(activities, {}, &Activity::end);
  return span;
}

struct Total {
  int calls = 0;
  double ms = 0, longest_ms = 0, idle_ms = 0;
};

}  // namespace

void print_gpu_trace(const std::function<void()>& work, bool with_timeline) {
  const Span span = record(work);
  const auto ms_between = [](std::uint64_t start, std::uint64_t end) {
    return end > start ? double(end - start) / 1e6 : 0;
  };
  std::map<std::string, std::string> names;
  std::map<std::string, Total> totals;
  double busy_ms = 0;
  std::uint64_t last_end = span.start;
  for (const Activity& activity : activities) {
    std::string& name = names[activity.name];
    if (name.empty()) name = short_name(activity.name);
    // A kernel may start early and wait for the one before it. That wait is not its time.
    const double ms = ms_between(std::max(activity.start, last_end), activity.end);
    const double idle_ms = ms_between(last_end, activity.start);
    Total& total = totals[name];
    total = {total.calls + 1, total.ms + ms, std::max(total.longest_ms, ms), total.idle_ms + idle_ms};
    busy_ms += ms;
    last_end = activity.end;
    if (with_timeline)
      fmt::print("@ {:.3f} {} {} {:.4f} {:.4f}\n", ms_between(span.start, activity.end), name, activity.size, ms,
                 idle_ms);
  }
  const double all_ms = ms_between(span.start, span.end);
  fmt::print("  traced: {:.1f} ms, with the GPU busy for {:.1f} ms or {:.0f}%, in {} kernels and copies\n", all_ms,
             busy_ms, 100 * busy_ms / all_ms, activities.size());
  std::vector<std::pair<std::string, Total>> rows(totals.begin(), totals.end());
  std::ranges::sort(rows, std::greater{}, [](const auto& row) { return row.second.ms + row.second.idle_ms; });
  fmt::print("{:<28}{:>7}{:>10}{:>12}{:>16}\n", "kernel", "calls", "total ms", "longest ms", "idle ms before");
  for (const auto& [name, total] : rows)
    fmt::print("{:<28}{:>7}{:>10.2f}{:>12.3f}{:>16.2f}\n", name, total.calls, total.ms, total.longest_ms,
               total.idle_ms);
}

}  // namespace volmatch::testing
