// Makes a kernel of every stage.
#include "core/stages/all_stages.h"
#include "cuda/for_each.cuh"

namespace volmatch::cuda {
namespace {

/// Stages whose voxels share most of their loads with the next ones down y. The first two run twice as fast for it.
template <class Stage>
constexpr int kRowsOfThread = 1;
template <>
constexpr int kRowsOfThread<Smooth> = 8;
template <int Dilation>
constexpr int kRowsOfThread<PatchDistances<Dilation>> = 8;
template <int Dilation>
constexpr int kRowsOfThread<Describe<Dilation>> = 4;

/// With fewer, a large card would run short of threads.
constexpr std::int64_t kLeastVoxelsForRows = 500'000;

}  // namespace

void run_stage(Launcher& launcher, AnyStage stage, Int3 extent, double work) {
  std::visit(
      [&]<class Stage>(const Stage* concrete) {
        if (extent.y >= kRowsOfThread<Stage> && count(extent) >= kLeastVoxelsForRows) {
          for_each<kRowsOfThread<Stage>>(launcher, extent, *concrete, work);
        } else {
          for_each(launcher, extent, *concrete, work);
        }
      },
      stage);
}

}  // namespace volmatch::cuda
