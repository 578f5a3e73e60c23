// Moves values between a whole array and its tiles.
#pragma once

#include "core/compute/stage.h"

namespace volmatch {

/// Copies a box of `size` in every channel.
template <class T>
struct CopyBox {
  static constexpr int kGpuRows = 4;
  View<const T> in;
  Int3 from, to, size;
  View<T> out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const int channel = take_channel(at, size);
    out(to + at, channel) = load_input(in(from + at, channel));
  }
};

using CopyFloats = CopyBox<float>;
VM_STAGE(CopyFloats);
using CopyWords = CopyBox<std::uint32_t>;
VM_STAGE(CopyWords);

}  // namespace volmatch
