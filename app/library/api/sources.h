// The caller's volumes, as a job's inputs.
#pragma once

#include <stop_token>

#include "app/library/jobs/input_volume.h"
#include "volmatch/volumes.h"

namespace volmatch {

/// The GPU that it is on, if any.
std::optional<int> gpu_of(const api::Volume& volume);

/// `role` is such as "fixed". An array on a GPU stays there if it is given a holder, and is else copied to the host.
/// Throws InputError.
Input to_input(const api::Volume& volume, const std::string& role, const JobOptions& options,
               const std::stop_token& stop, ArrayHolder* holder = nullptr);

/// Copies from the memory of a GPU, once what other libraries have queued there is done.
void fetch_from_gpu(void* host, const void* from, std::size_t bytes, int gpu, JobOptions options);

}  // namespace volmatch
