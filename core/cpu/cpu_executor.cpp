#include "core/cpu/cpu_executor.h"

#include <fmt/format.h>
#include <tbb/global_control.h>
#include <tbb/info.h>

#include <algorithm>
#include <cstring>
#include <list>

#include "core/cpu/kernels.h"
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

  void upload(void* to, const void* host, std::size_t bytes) override { copy_in_parallel(to, host, bytes); }
  void download(void* host, const void* from, std::size_t bytes) override { copy_in_parallel(host, from, bytes); }
  void fill_bytes(void* to, std::uint8_t value, std::size_t bytes) override { std::memset(to, value, bytes); }

  void search(const SearchJob& job) override {
    job.kernel == SearchKernel::kSliding ? cpu::sliding_search(job) : cpu::block_search(job);
  }

 private:
  // Iterations ask for the same sizes again and again, and fresh pages cost as much as a stage. So freed blocks are
  // kept, for as long as that does not raise the peak by more than an eighth.
  void* acquire(std::size_t bytes) override {
    auto found = std::find_if(spare_.begin(), spare_.end(), [&](const HostMemory& m) { return m.size() == bytes; });
    if (found == spare_.end()) {
      const std::int64_t needed = held_memory() + std::int64_t(bytes);
      const std::int64_t room = std::max(peak_memory(), needed) / 8 * 9 - needed;
      for (; !spare_.empty() && spare_bytes_ > room; spare_.pop_back())
        spare_bytes_ -= std::int64_t(spare_.back().size());
      lent_.emplace_front(bytes);
    } else {
      spare_bytes_ -= std::int64_t(bytes);
      lent_.splice(lent_.begin(), spare_, found);
    }
    return lent_.front().data();
  }

  void release(void* block, std::size_t bytes) noexcept override {
    const auto found = std::find_if(lent_.begin(), lent_.end(), [&](const HostMemory& m) { return m.data() == block; });
    spare_.splice(spare_.begin(), lent_, found);
    spare_bytes_ += std::int64_t(bytes);
  }

  void run_stage(AnyStage stage, Int3 extent, double work) override { cpu::run_stage(stage, extent, work); }

  // Inputs and results share this memory. It is read once, so that a job's plan does not change as it loads them.
  std::int64_t usable_ = available_host_memory() / 2;
  std::list<HostMemory> lent_;
  std::list<HostMemory> spare_;
  std::int64_t spare_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Executor> make_cpu_executor() { return std::make_unique<CpuExecutor>(); }

}  // namespace volmatch
