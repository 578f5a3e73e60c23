#include "core/compute/cpu/cpu_executor.h"

#include <fmt/format.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "core/available_memory.h"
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
    if (!in_arena_.empty() || bytes + 2 * kOverrunBytes <= arena_.size()) return;
    arena_ = {};
    arena_ = HostMemory(bytes + 2 * kOverrunBytes);
  }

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

  void run_stage(const StageCode& code, const void* stage, Int3 extent, double work) override {
    constexpr double kLeastWorkOfTask = 2048;
    const auto grain = std::size_t(std::ceil(kLeastWorkOfTask / (work * extent.x)));
    tbb::parallel_for(tbb::blocked_range<int>(0, extent.y * extent.z, grain),
                      [&](const auto& rows) { code.run_rows_on_cpu(stage, extent, rows.begin(), rows.end()); });
  }

  void search(const SearchJob& job) override {
    job.kernel == SearchKernel::kSliding ? cpu::sliding_search(job) : cpu::block_search(job);
  }

 private:
  // Fresh pages cost as much as a stage, so blocks come from one arena: the first gap that is large enough.
  void* acquire(std::size_t bytes) override {
    std::size_t gap = kOverrunBytes;
    for (const auto& [block, size] : in_arena_) {
      const auto offset = std::size_t(block - arena_.data());
      if (offset - gap >= bytes) break;
      gap = offset + (size + 63) / 64 * 64;
    }
    if (gap + bytes + kOverrunBytes <= arena_.size()) return in_arena_.emplace(arena_.data() + gap, bytes).first->first;
    HostMemory separate(bytes + 2 * kOverrunBytes);
    std::byte* block = separate.data() + kOverrunBytes;
    outside_.emplace(block, std::move(separate));
    return block;
  }

  void release(void* block, std::size_t /*bytes*/) noexcept override {
    if (in_arena_.erase(static_cast<std::byte*>(block)) == 0) outside_.erase(static_cast<std::byte*>(block));
  }

  // Inputs and results share this memory. It is read once, so that a job's plan does not change as it loads them.
  std::int64_t usable_ = available_host_memory() / 2;
  HostMemory arena_;
  std::map<std::byte*, std::size_t> in_arena_;
  std::map<std::byte*, HostMemory> outside_;
};

}  // namespace

std::unique_ptr<Executor> make_cpu_executor() { return std::make_unique<CpuExecutor>(); }

}  // namespace volmatch
