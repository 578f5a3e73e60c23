// A stage is a function object over views, compiled for both processors, that writes only its own voxel's output.
// It uses only +, -, *, / and sqrt, in a fixed order, so every processor and thread count gives the same bytes.
//
// A stage that has `reach()` promises that its output is none of its inputs, and that `View::near` is asked for
// nothing outside the row when the stage runs at least that far from both ends. The CPU then vectorises it.
// With `kVectorisesEnds` it does the rows' ends too, and rows down to half a chunk. That pays if the stage has few
// loads, and GCC does not always manage it, so measure. The views of `near` must then be of an executor's images.
// With `kTakesShortRows` it does the inner voxels of such rows. `scalar_tail()` leaves out more voxels at a row's end.
// One whose loops or switches would prevent that can offer `run<Lanes>(first)`, which does so many voxels along x:
// kStageLanes, or its own `kCpuLanes`.
// One that reads more planes than a CPU can follow by itself offers `prefetch(first)`, which is told of the next row.
// One that also has `kGpuRows` gives a GPU thread that many voxels down y, which then share their loads.
//
// A family of stages is a header named *_stages.h, which names each with VM_STAGE and includes no other family. The
// build compiles each family by itself, once for the CPU and once for the GPU.
#pragma once

#include "core/compute/view.h"

#if defined(__CUDACC__)
#define VM_INDEPENDENT_ITERATIONS
#elif defined(__clang__)
#define VM_INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define VM_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

namespace volmatch {

namespace cuda {
class Launcher;
}

/// The CPU does so many voxels along x at once.
constexpr int kStageLanes = 16;

/// A range along z.
struct Slices {
  int first, end;

  /// Within an image of so many slices.
  Slices grown(int by, int depth) const { return {greater(first - by, 0), lesser(end + by, depth)}; }
  /// Those on the next finer grid, which has so many.
  Slices finer(int depth) const { return {2 * first, lesser(2 * end, depth)}; }
};

struct StageRun {
  Int3 extent;
  /// The cost of a voxel, in units of at most about 1000 instructions. The first launches are sized from it.
  double work = 1;
  /// The extent starts there.
  int first_slice = 0;
};

struct StageCode {
  const char* name;
  void (*run_rows_on_cpu)(const void* stage, Int3 extent, int first_row, int end_row);
  /// Set when a program with the CUDA back end starts.
  void (*launch_on_gpu)(cuda::Launcher& launcher, const void* stage, const StageRun& run) = nullptr;
};

template <class Stage>
StageCode& code_of() = delete;

}  // namespace volmatch

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define VM_DECLARE_STAGE(Stage) \
  template <>                   \
  StageCode& code_of<Stage>()

// NOLINTEND(bugprone-macro-parentheses)

// core/compute/cpu/compile_stage.h and cuda/compile_stage.cuh define it to make the code.
#ifndef VM_STAGE
#define VM_STAGE(Stage) VM_DECLARE_STAGE(Stage)
#endif
