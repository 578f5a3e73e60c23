#include "app/library/api/warm_devices.h"

#include "app/library/jobs/device.h"

namespace volmatch {
namespace {

/// Never destroyed, since the CUDA runtime may have ended first.
WarmDevices* devices_of_process = new WarmDevices;

}  // namespace

WarmDevices& WarmDevices::of_process() { return *devices_of_process; }

void WarmDevices::abandon() { devices_of_process = new WarmDevices; }

bool WarmDevices::has(const JobOptions& options) {
  const std::lock_guard lock(mutex_);
  return idle_.contains({options.device, options.max_launch_ms});
}

std::unique_ptr<Executor> WarmDevices::take(const JobOptions& options) {
  std::unique_lock lock(mutex_);
  if (const auto kept = idle_.extract({options.device, options.max_launch_ms})) return std::move(kept.mapped());
  lock.unlock();
  Device device;
  device.start(options);
  return device.take();
}

void WarmDevices::keep(const JobOptions& options, std::unique_ptr<Executor> executor) {
  const std::lock_guard lock(mutex_);
  idle_.emplace(std::pair{options.device, options.max_launch_ms}, std::move(executor));
}

void WarmDevices::clear() {
  const std::lock_guard lock(mutex_);
  idle_.clear();
}

}  // namespace volmatch
