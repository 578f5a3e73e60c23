// What the functions of volmatch/tools.h share: their transforms, their device and their summary.
#pragma once

#include "app/library/api/call.h"
#include "app/library/jobs/thread_limit.h"
#include "app/library/jobs/transform_input.h"
#include "app/library/tools/tool_summary.h"
#include "core/fields/workspace.h"
#include "volmatch/tools.h"

namespace volmatch {

class ToolCall {
 public:
  /// `image_gpu` holds the image that the tool works on, if that is on a GPU.
  ToolCall(JobOptions options, const api::Transforms& transforms, std::optional<int> image_gpu = {});

  const JobOptions& options() const { return options_; }
  const Client& client() const { return options_.client; }
  ToolSummary& summary() { return summary_; }

  /// Which end of the transforms a `like` volume stands for.
  enum class End { kFixed, kMoving };
  /// `like` may be empty. An array with no geometry lies where that end does, if it has its size.
  TransformInput open_transforms(const Input& like, const Reading& reading, End end = End::kFixed) const;
  /// As `options`, but an image is read as the last transform's moving volume was, if a registration found that.
  JobOptions options_for_moving(const Input& image, bool whole_series) const;

  /// Whether the last transform is the result for a region, and so reaches only a part of its moving volume.
  bool ends_in_region() const;

  bool computes_on(std::optional<int> gpu) const { return gpu && gpu_name(*gpu) == options_.device; }
  /// Starts the device, and waits for what other libraries have queued on it.
  Workspace workspace();
  /// For `TransformInput::read`: null unless a field lies on the GPU that computes.
  Executor* holder_of_fields();

 private:
  /// Null for a file.
  const HeldTransform* held(std::size_t index) const;

  ToolSummary summary_;
  JobOptions options_;
  std::vector<TransformArgument> transforms_;
  std::optional<int> gpu_of_fields_;
  std::optional<ThreadLimit> thread_limit_;
  std::optional<Call> call_;
};

/// The memory of an image that is handed to the caller.
class ResultRoom {
 public:
  /// It is on the workspace's GPU if `gpu` is given and `common` can allocate there.
  ResultRoom(const api::Header& header, const Grid& grid, const api::CommonOptions& common, std::optional<int> gpu,
             Executor& executor);

  /// One channel of one frame if the header is planar, and else all.
  Volume volume(int index = 0) const;
  /// Waits until it is filled, since the caller's own streams know nothing of the executor's.
  api::Image finish() const;

 private:
  api::Image image_;
  Grid grid_;
  Executor& executor_;
};

}  // namespace volmatch
