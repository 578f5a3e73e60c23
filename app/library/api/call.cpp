#include "app/library/api/call.h"

#include "app/library/api/warm_devices.h"
#include "app/library/jobs/thread_limit.h"
#include "volmatch/errors.h"

namespace volmatch {
namespace {

thread_local DownloadDiversion* diversion_of_thread = nullptr;

}  // namespace

void check_stop(const std::stop_token& stop) {
  if (stop.stop_requested()) throw api::Cancelled("the call was cancelled");
}

JobOptions on_faster_device(JobOptions options, double core_seconds) {
  // The time to start and end CUDA, and the power of the number of threads by which the CPU's speed grows.
  constexpr double kGpuStartSeconds = 0.3, kScaling = 0.7;
  static std::atomic<double> spent_on_cpu = 0;
  if (options.device != "auto" || has_found_gpu() || WarmDevices::of_process().has(options)) return options;
  const auto threads = double(ThreadLimit::in_force());
  if ((spent_on_cpu += core_seconds / std::pow(threads, kScaling)) > kGpuStartSeconds) return options;
  options.device = "cpu";
  options.why_no_gpu = ", because it will finish before a GPU could start";
  return options;
}

Call::Call(JobOptions options, std::unique_ptr<Executor> started)
    : options_(std::move(options)), stop_(options_.stop), device_(std::move(started)), stays_warm_(true) {
  if (!device_) device_ = WarmDevices::of_process().take(options_);
  // Those of earlier calls.
  device_->take_launch_record();
}

Call::Call(std::unique_ptr<Executor> device, std::stop_token stop)
    : stop_(std::move(stop)), device_(std::move(device)) {}

Call::~Call() {
  if (stays_warm_ && std::uncaught_exceptions() == exceptions_at_start_)
    WarmDevices::of_process().keep(options_, std::move(device_));
}

Progress Call::progress(const std::function<void(double)>& listener) const {
  return Progress([this, listener](double share) {
    check_stop(stop_);
    if (listener) listener(lesser(share, 1.0));
  });
}

std::unique_ptr<Executor> Call::make_twin() const {
  std::unique_ptr<Executor> twin = device_->make_twin();
  return twin ? std::make_unique<Call>(std::move(twin), stop_) : nullptr;
}

void Call::download(void* to, const void* from, std::size_t bytes) {
  DownloadDiversion* diversion = diversion_of_thread;
  if (diversion == nullptr || to != diversion->host_ || bytes != diversion->bytes_)
    return Executor::download(to, from, bytes);
  diversion->receiver_(*this, from);
  diversion->was_taken_ = true;
}

StartingCall::StartingCall(JobOptions options) : options_(std::move(options)) {
  if (!WarmDevices::of_process().has(options_)) starting_.emplace().start(options_);
}

Call& StartingCall::get() {
  if (!call_) call_.emplace(options_, starting_ ? starting_->take() : nullptr);
  return *call_;
}

DownloadDiversion::DownloadDiversion(const void* host, std::size_t bytes, Receiver receiver)
    : host_(host), bytes_(bytes), receiver_(std::move(receiver)) {
  diversion_of_thread = this;
}

DownloadDiversion::~DownloadDiversion() { diversion_of_thread = nullptr; }

}  // namespace volmatch
