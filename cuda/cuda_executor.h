// The CUDA back end, as seen from code that nvcc does not compile.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/compute/executor.h"

namespace volmatch::cuda {

struct DeviceInfo {
  std::string name;
  std::string architecture;
  std::int64_t memory = 0;
  bool has_watchdog = false;
};

/// "13.0", or "none" in a build without CUDA.
std::string runtime_version();

/// At least 1. Throws DeviceError with the reason if there is no GPU to use.
int count_devices();

DeviceInfo describe_device(int index);

struct DeviceMemory {
  std::int64_t free = 0;
  std::int64_t total = 0;
};

/// Starts the device's context, which takes a few tenths of a second. Throws DeviceError if it cannot run the kernels.
DeviceMemory probe_device(int index);

/// Virtual GPUs have no memory pools, and get `kPlain` in any case.
enum class Allocation { kPooled, kPlain };

/// Starts the context too. Throws DeviceError.
std::unique_ptr<Executor> make_executor(int index, double max_launch_ms, Allocation allocation = Allocation::kPooled);

}  // namespace volmatch::cuda
