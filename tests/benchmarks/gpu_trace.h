// What a GPU did and when, by its own clock. It needs CUPTI, which comes with the CUDA Toolkit.
#pragma once

#include <functional>

namespace volmatch::testing {

/// Runs `work`, and prints how busy the GPU was and each kernel's time. The timeline lists every launch and copy.
void print_gpu_trace(const std::function<void()>& work, bool with_timeline);

}  // namespace volmatch::testing
