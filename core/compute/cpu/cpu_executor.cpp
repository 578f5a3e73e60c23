#include "core/compute/cpu/cpu_executor.h"

#include <fmt/format.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "core/available_memory.h"
#include "core/compute/arena.h"
#include "core/compute/cpu/kernels.h"
#include "core/host_memory.h"

namespace volmatch {
namespace {

class CpuExecutor final : public Executor {
 public:
  std::string id() const override { return "cpu"; }
  std::string description() const override {
    const auto allowed = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
    return fmt::format("{} threads, {}", std::min<std::size_t>(allowed, tbb::info::default_concurrency()),
                       cpu::instruction_set());
  }
  bool shares_host_memory() const override { return true; }
  std::int64_t usable_memory() const override { return usable_; }

  void reserve(std::int64_t bytes) override {
    if (arena_.is_in_use() || std::size_t(bytes) <= arena_.memory().size()) return;
    arena_ = Arena();
    reserved_ = {};
    reserved_ = HostMemory(bytes + 2 * kOverrunBytes);
    arena_ = Arena({reserved_.data() + kOverrunBytes, std::size_t(bytes)});
  }

  void trim() override { arena_.for_each_gap(drop_pages); }

  void upload_pieces(void* to, std::size_t bytes, const PieceCopier& fill) override {
    fill(static_cast<std::byte*>(to), 0, bytes);
  }
  void download_pieces(const void* from, std::size_t bytes, const PieceCopier& empty) override {
    empty(static_cast<std::byte*>(const_cast<void*>(from)), 0, bytes);
  }
  void fill_bytes(void* to, std::uint8_t value, std::size_t bytes) override {
    tbb::parallel_for(tbb::blocked_range<std::size_t>(0, bytes, 1 << 20), [&](const auto& part) {
      std::memset(static_cast<std::byte*>(to) + part.begin(), value, part.size());
    });
  }

  void run_stage(const StageCode& code, const void* stage, const StageRun& run) override {
    constexpr double kLeastWorkOfTask = 2048;
    const Int3 extent = run.extent;
    const auto grain = std::size_t(std::ceil(kLeastWorkOfTask / (run.work * extent.x)));
    tbb::parallel_for(
        tbb::blocked_range<int>(extent.y * run.first_slice, extent.y * (run.first_slice + extent.z), grain),
        [&](const auto& rows) { code.run_rows_on_cpu(stage, extent, rows.begin(), rows.end()); });
  }

  void search(const SearchJob& job) override {
    job.kernel == SearchKernel::kSliding ? cpu::sliding_search(job) : cpu::block_search(job);
  }

 private:
  // Fresh pages cost as much as a stage, so blocks come from one arena.
  void* acquire(std::size_t bytes) override {
    if (void* block = arena_.take(bytes)) return block;
    HostMemory separate(bytes + 2 * kOverrunBytes);
    std::byte* block = separate.data() + kOverrunBytes;
    outside_.emplace(block, std::move(separate));
    return block;
  }

  void release(void* block, std::size_t /*bytes*/) noexcept override {
    if (!arena_.give_back(block)) outside_.erase(static_cast<std::byte*>(block));
  }

  // Inputs and results share this memory. It is read once, so that a job's plan does not change as it loads them.
  std::int64_t usable_ = available_host_memory() / 2;
  HostMemory reserved_;
  Arena arena_;
  std::map<std::byte*, HostMemory> outside_;
};

}  // namespace

std::unique_ptr<Executor> make_cpu_executor() { return std::make_unique<CpuExecutor>(); }

}  // namespace volmatch
