// Turns CUDA's status codes into errors that name the cause and the remedy.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <string>
#include <type_traits>

#include "core/errors.h"

namespace volmatch::cuda {

inline void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // So that the next job does not inherit it.
  const std::string during = std::string(" while ") + doing;
  switch (status) {
    case cudaErrorLaunchTimeout:
      throw DeviceError("the display watchdog stopped the GPU" + during + "; lower ", Setting::kLaunchLimit);
    case cudaErrorMemoryAllocation:
      throw DeviceError("the GPU ran out of memory" + during + "; set a lower ", Setting::kMemoryLimit, ", or use ",
                        Setting::kCpuDevice);
    case cudaErrorDevicesUnavailable:
      throw DeviceError("the GPU is taken by a process that allows no other; choose another ", Setting::kDevice);
    case cudaErrorNoKernelImageForDevice:
      throw DeviceError("this build has no code for this GPU, which must be sm_75 or newer; use ", Setting::kCpuDevice);
    default:
      throw DeviceError("CUDA failed" + during + ": " + cudaGetErrorString(status));
  }
}

template <auto Destroy>
struct Destroyer {
  void operator()(auto* handle) const { Destroy(handle); }
};
/// Owns a CUDA handle that is a pointer.
template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

using Event = Owned<cudaEvent_t, cudaEventDestroy>;

inline Event make_event(unsigned flags = cudaEventDefault) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event");
  return Event(event);
}

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;

inline Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return Stream(stream);
}

}  // namespace volmatch::cuda
