// Makes a kernel of every stage.
#include "core/stages/all_stages.h"
#include "cuda/for_each.cuh"

namespace volmatch::cuda {

void run_stage(Launcher& launcher, AnyStage stage, Int3 extent, double work) {
  std::visit([&](const auto* concrete) { for_each(launcher, extent, *concrete, work); }, stage);
}

}  // namespace volmatch::cuda
