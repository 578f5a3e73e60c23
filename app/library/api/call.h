// One call of the public interface, as the executor that it computes on.
#pragma once

#include <exception>
#include <stop_token>

#include "app/library/api/fork_gate.h"
#include "app/library/jobs/device.h"

namespace volmatch {

/// Throws api::Cancelled if a stop was asked for.
void check_stop(const std::stop_token& stop);

/// Turns "auto" into the CPU if the CPU would finish `core_seconds` of work before a GPU has started. A process that
/// makes many small calls starts the GPU once their times add up to the GPU's start-up time.
JobOptions on_faster_device(JobOptions options, double core_seconds);

/// Passes all on to a warm device, and looks for a request to stop before each piece of work.
class Call final : public Executor {
 public:
  /// On `started`, or else on a warm or a new device. Throws DeviceError.
  explicit Call(JobOptions options, std::unique_ptr<Executor> started = {});
  /// On an executor that ends with it.
  Call(std::unique_ptr<Executor> device, std::stop_token stop);
  /// The device stays warm unless an exception ends the call, which may have left it unusable.
  ~Call() override;

  /// It looks for a request to stop too. It must not outlive this.
  Progress progress(const std::function<void(double)>& listener) const;
  const JobOptions& options() const { return options_; }

  std::string id() const override { return device_->id(); }
  std::string description() const override { return device_->description(); }
  bool shares_host_memory() const override { return device_->shares_host_memory(); }
  std::int64_t usable_memory() const override { return device_->usable_memory(); }
  std::optional<LaunchRecord> take_launch_record() override { return device_->take_launch_record(); }
  std::unique_ptr<Executor> make_twin() const override;
  void wait_for_others() override { device_->wait_for_others(); }
  void reserve(std::int64_t bytes) override { device_->reserve(bytes); }
  void trim() override { device_->trim(); }
  void upload_pieces(void* to, std::size_t bytes, const PieceCopier& fill) override {
    unless_stopped().upload_pieces(to, bytes, fill);
  }
  void download_pieces(const void* from, std::size_t bytes, const PieceCopier& empty) override {
    unless_stopped().download_pieces(from, bytes, empty);
  }
  using Executor::download;
  void download(void* to, const void* from, std::size_t bytes) override;
  void fill_bytes(void* to, std::uint8_t value, std::size_t bytes) override { device_->fill_bytes(to, value, bytes); }
  void run_stage(const StageCode& code, const void* stage, const StageRun& run) override {
    unless_stopped().run_stage(code, stage, run);
  }
  void search(const SearchJob& job) override { unless_stopped().search(job); }

 private:
  Executor& unless_stopped() const {
    wait_while_forking();
    check_stop(stop_);
    return *device_;
  }
  void* acquire(std::size_t bytes) override { return device_->allocate(bytes); }
  void release(void* block, std::size_t bytes) noexcept override { device_->free(block, bytes); }

  JobOptions options_;
  std::stop_token stop_;
  std::unique_ptr<Executor> device_;
  bool stays_warm_ = false;
  int exceptions_at_start_ = std::uncaught_exceptions();
};

/// A call whose device, unless it is warm, starts in the background while the inputs are read.
class StartingCall {
 public:
  explicit StartingCall(JobOptions options);

  /// Waits for the device. Throws DeviceError.
  Call& get();

 private:
  JobOptions options_;
  std::optional<Device> starting_;
  std::optional<Call> call_;
};

/// While it lives, it takes the place of one download that a Call makes on this thread. So a result can stay on its
/// device, and is handled there by the executor that made it, which no other thread is using.
class DownloadDiversion {
 public:
  using Receiver = std::function<void(Executor&, const void* on_device)>;

  /// For the download of `bytes` to `host`.
  DownloadDiversion(const void* host, std::size_t bytes, Receiver receiver);
  DownloadDiversion(const DownloadDiversion&) = delete;
  DownloadDiversion& operator=(const DownloadDiversion&) = delete;
  ~DownloadDiversion();

  bool was_taken() const { return was_taken_; }

 private:
  friend class Call;
  const void* host_;
  std::size_t bytes_;
  Receiver receiver_;
  bool was_taken_ = false;
};

}  // namespace volmatch
