// What a job will take, known from the headers alone.
#pragma once

#include "core/geometry/vector.h"

namespace volmatch {

struct MemoryPlan {
  std::int64_t working_bytes = 0;  ///< In the executor's memory.
  std::int64_t host_bytes = 0;     ///< Results and buffers, without the inputs and `working_bytes`.
  Int3 tile;
  std::int64_t tiles = 1;
};

}  // namespace volmatch
