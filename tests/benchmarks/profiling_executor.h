// Wraps an executor and times each of its calls to the end, and what the host does before it.
#pragma once

#include <fmt/format.h>

#include <map>

#include "core/compute/image.h"
#include "tests/benchmarks/timing.h"

namespace volmatch::testing {

class ProfilingExecutor final : public Executor {
 public:
  /// A timeline has a line for each call: its name, items, time, the host's time before it, and the MiB then held.
  ProfilingExecutor(Executor& inner, bool with_timeline)
      : inner_(inner), with_timeline_(with_timeline), fence_(Image<char>::zeros(inner, {1, 1, 1})) {
    fence_ms_ = median_ms(21, [&] { fence_.download(); });
    last_end_ = Clock::now();
  }

  std::string id() const override { return inner_.id(); }
  std::string description() const override { return inner_.description(); }
  bool shares_host_memory() const override { return inner_.shares_host_memory(); }
  std::int64_t usable_memory() const override { return inner_.usable_memory(); }
  void reserve(std::int64_t bytes) override { inner_.reserve(bytes); }
  void upload_pieces(void* to, std::size_t bytes, const PieceCopier& fill) override {
    record("upload", std::int64_t(bytes), [&] { inner_.upload_pieces(to, bytes, fill); });
  }
  void download_pieces(const void* from, std::size_t bytes, const PieceCopier& empty) override {
    record("download", std::int64_t(bytes), [&] { inner_.download_pieces(from, bytes, empty); });
  }
  void fill_bytes(void* to, std::uint8_t value, std::size_t bytes) override { inner_.fill_bytes(to, value, bytes); }
  void run_stage(const StageCode& code, const void* stage, const StageRun& run) override {
    record(code.name, count(run.extent), [&] { inner_.run_stage(code, stage, run); });
  }
  void search(const SearchJob& job) override {
    record("block search", count(job.nodes.size), [&] { inner_.search(job); });
  }

  void print() const {
    std::multimap<double, std::string, std::greater<>> rows;
    for (const auto& [name, calls] : calls_) {
      const auto& [items, times] = *calls.by_items.rbegin();
      rows.emplace(calls.total_ms + calls.host_ms,
                   fmt::format("{:<28}{:>7}{:>10.2f}{:>12}{:>10.3f}{:>16.2f}", name, calls.count, calls.total_ms, items,
                               median(times), calls.host_ms));
    }
    fmt::print("{:<28}{:>7}{:>10}{:>12}{:>10}{:>16}\n", "stage", "calls", "total ms", "most items", "their ms",
               "host ms before");
    for (const auto& [total, row] : rows) fmt::print("{}\n", row);
  }

 private:
  struct Calls {
    int count = 0;
    double total_ms = 0, host_ms = 0;
    std::map<std::int64_t, std::vector<double>> by_items;
  };

  void record(const std::string& name, std::int64_t items, const std::function<void()>& work) {
    const double host_ms = ms_since(last_end_);
    const double ms = time_ms([&] { work(), fence_.download(); }) - fence_ms_;
    Calls& calls = calls_[name];
    ++calls.count;
    calls.total_ms += ms;
    calls.by_items[items].push_back(ms);
    calls.host_ms += host_ms;
    if (with_timeline_) fmt::print("@ {} {} {:.2f} {:.2f} {}\n", name, items, ms, host_ms, held_memory() >> 20);
    last_end_ = Clock::now();
  }

  void* acquire(std::size_t bytes) override { return inner_.allocate(bytes); }
  void release(void* block, std::size_t bytes) noexcept override { inner_.free(block, bytes); }

  Executor& inner_;
  bool with_timeline_;
  Image<char> fence_;
  double fence_ms_ = 0;
  Clock::time_point last_end_;
  std::map<std::string, Calls> calls_;
};

}  // namespace volmatch::testing
