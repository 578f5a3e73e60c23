// What a public Transform and a public Result hold.
#pragma once

#include "app/library/jobs/held_transform.h"
#include "app/library/jobs/summary.h"
#include "volmatch/registration.h"

namespace volmatch {

class PairJob;

struct api::TransformData : HeldTransform {};

struct api::ResultData {
  bool matched = false;
  std::string summary;
  Affine linear;
  /// A linear model has one too.
  HeldField field;
  /// Null unless they are in memory.
  std::shared_ptr<const volmatch::Volume> confidence{}, uncertainty{}, uncertainty_axes{};
  std::string body_table{};
};

inline std::shared_ptr<const api::TransformData> shared(HeldTransform&& transform) {
  return std::make_shared<const api::TransformData>(api::TransformData{std::move(transform)});
}

/// Takes what a job has found, once it is written. `elsewhere` is its field, if the job does not hold that. The
/// summary gets the keys of `extra`.
api::Result take_result_of(PairJob& job, HeldField elsewhere, JobOptions options, const Json& extra = Json::object());

/// In host memory, where the caller may write to it.
api::Image hand_out(const HeldField& field);

/// Writes it as it is, unless the file is one that the call reads.
void write_field(const HeldField& field, const Path& file, const JobOptions& options);

}  // namespace volmatch
