#include "app/library/api/call.h"

#include "app/library/api/warm_devices.h"
#include "core/compute/image.h"
#include "core/host_memory.h"
#include "volmatch/errors.h"

namespace volmatch {

void check_stop(const std::stop_token& stop) {
  if (stop.stop_requested()) throw api::Cancelled("the call was cancelled");
}

Call::Call(JobOptions options, std::stop_token stop) : options_(std::move(options)), stop_(std::move(stop)) {
  check_stop(stop_);
  if (options_.threads > 0) thread_limit_.emplace(tbb::global_control::max_allowed_parallelism, options_.threads);
  device_ = WarmDevices::of_process().take(options_);
  // Those of earlier calls.
  device_->take_launch_record();
}

Call::~Call() {
  if (std::uncaught_exceptions() == exceptions_at_start_) WarmDevices::of_process().keep(options_, std::move(device_));
}

Progress Call::progress(const std::function<void(double)>& listener) const {
  return Progress([this, listener](double share) {
    check_stop(stop_);
    if (listener) listener(lesser(share, 1.0));
  });
}

void Call::keep_on_device(std::size_t bytes, const std::function<void(void*)>& fill,
                          const std::function<void(const void*)>& use) {
  // It takes no pages unless it is written.
  const HostMemory host(bytes);
  bool is_used = false;
  diversion_ = [&](void* to, const void* from, std::size_t size) {
    if (to != host.data() || size != bytes) return false;
    use(from);
    return is_used = true;
  };
  fill(host.data());
  diversion_ = nullptr;
  if (!is_used) use(Image<std::byte>::uploaded(*this, host.data(), {int(bytes), 1, 1}).data());
}

void Call::download(void* to, const void* from, std::size_t bytes) {
  if (!diversion_ || !diversion_(to, from, bytes)) Executor::download(to, from, bytes);
}

}  // namespace volmatch
