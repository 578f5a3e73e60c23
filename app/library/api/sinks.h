// The caller's destinations, as a job's outputs.
#pragma once

#include "app/library/api/call.h"
#include "app/library/jobs/held_transform.h"
#include "volmatch/volumes.h"

namespace volmatch {

/// The GPU that it is on, if any.
std::optional<int> gpu_of(const api::Destination& destination);

/// Null unless it is a buffer or a sink. It must not outlive `call`. Throws UsageError, which starts with `name`.
std::unique_ptr<VolumeSink> open_sink(const api::Destination& destination, const Grid& grid, int components,
                                      const std::string& name, Call& call);

/// The field that has gone to `destination`, which is not InMemory.
HeldField field_left_in(const api::Destination& destination, const Grid& grid, const JobOptions& options);

}  // namespace volmatch
