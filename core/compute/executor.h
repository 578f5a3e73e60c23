// A processor with its memory. The algorithms are written once against this; core/compute/cpu and cuda implement it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/array_ref.h"
#include "core/compute/stage.h"
#include "core/search/search_job.h"

namespace volmatch {

struct LaunchRecord {
  std::int64_t launches = 0;
  double longest_ms = 0;
};

/// One thread at a time uses an executor. Its calls take effect in order.
class Executor {
 public:
  virtual ~Executor() = default;

  /// "cpu" or "cuda:N".
  virtual std::string id() const = 0;
  /// The hardware, for people.
  virtual std::string description() const = 0;
  virtual bool shares_host_memory() const = 0;
  /// What a job may take, with a margin left for others.
  virtual std::int64_t usable_memory() const = 0;
  /// The launches since the last call, if the processor has launches.
  virtual std::optional<LaunchRecord> take_launch_record() { return std::nullopt; }

  /// A second executor on the same processor, which works while this one waits for the host. Null if it would not.
  virtual std::unique_ptr<Executor> make_twin() const { return nullptr; }

  /// Waits until what other libraries have queued on this processor is done, so that their arrays can be used.
  virtual void wait_for_others() {}

  /// Announces the most that the next job allocates at once, which makes its allocations cheaper.
  virtual void reserve(std::int64_t bytes) = 0;
  /// Gives back what is not in use, if the host could use it for something else.
  virtual void trim() {}
  void* allocate(std::size_t bytes) {
    void* block = acquire(bytes);
    held_ += std::int64_t(bytes);
    peak_ = greater(peak_, held_);
    return block;
  }
  void free(void* block, std::size_t bytes) noexcept {
    held_ -= std::int64_t(bytes);
    release(block, bytes);
  }
  std::int64_t held_memory() const { return held_; }
  /// The most bytes that were allocated at once.
  std::int64_t peak_memory() const { return peak_ + twin_peak_; }
  /// Counts what a twin has taken beside it.
  void add_to_peak(std::int64_t bytes) { twin_peak_ = greater(twin_peak_, bytes); }

  /// Gets a piece of a transfer in host memory, its offset and its size, to fill or to empty.
  using PieceCopier = std::function<void(std::byte*, std::size_t, std::size_t)>;
  virtual void upload_pieces(void* to, std::size_t bytes, const PieceCopier& fill) = 0;
  virtual void download_pieces(const void* from, std::size_t bytes, const PieceCopier& empty) = 0;
  void upload(void* to, const void* host, std::size_t bytes);
  virtual void download(void* host, const void* from, std::size_t bytes);
  /// The array is packed on the executor's side.
  void upload(void* to, const ArrayRef& host);
  void download(const ArrayRef& host, const void* from);
  virtual void fill_bytes(void* to, std::uint8_t value, std::size_t bytes) = 0;

  /// Calls `stage` for each voxel of `extent`. StageRun explains `work`.
  template <class Stage>
  void run(Int3 extent, const Stage& stage, double work = 1) {
    run_stage(code_of<Stage>(), &stage, {extent, work});
  }
  /// Only for some of its slices.
  template <class Stage>
  void run(Int3 extent, Slices slices, const Stage& stage) {
    run_stage(code_of<Stage>(), &stage, {{extent.x, extent.y, slices.end - slices.first}, 1, slices.first});
  }

  virtual void run_stage(const StageCode& code, const void* stage, const StageRun& run) = 0;

  virtual void search(const SearchJob& job) = 0;

 private:
  virtual void* acquire(std::size_t bytes) = 0;
  virtual void release(void* block, std::size_t bytes) noexcept = 0;

  std::int64_t held_ = 0;
  std::int64_t peak_ = 0, twin_peak_ = 0;
};

}  // namespace volmatch
