// Which of several GPUs to take.
#pragma once

#include <functional>
#include <optional>

#include "core/errors.h"
#include "cuda/cuda_executor.h"

namespace volmatch::cuda {

/// The first card that nobody else uses, or else the one with the most free memory. Each `probe` takes as long as
/// starting a card, and throws DeviceError for one that cannot be used. So does this, if that goes for all.
inline int choose_device(int devices, const std::function<DeviceMemory(int)>& probe = probe_device) {
  // More than the probe's own context takes on any card, and less than two do on a large one.
  constexpr std::int64_t kOwnContext = std::int64_t{768} << 20;
  // With less, the tiles are so small that the CPU is faster.
  constexpr std::int64_t kLeastRoom = std::int64_t{256} << 20;
  std::optional<int> roomiest;
  std::int64_t most_room = kLeastRoom - 1;
  Message obstacle = devices == 1 ? "the GPU's memory is full" : "the memory of each GPU is full";
  for (int index = 0; index < devices; ++index) {
    try {
      const auto [room, total] = probe(index);
      if (room >= kLeastRoom && total - room <= kOwnContext) return index;
      if (room > most_room) roomiest = index;
      most_room = greater(most_room, room);
    } catch (const DeviceError& error) {
      obstacle = error.message();
    }
  }
  if (!roomiest) throw DeviceError(obstacle);
  return *roomiest;
}

}  // namespace volmatch::cuda
