// The caller's volumes, as a job's inputs.
#pragma once

#include "app/library/jobs/transform_input.h"
#include "volmatch/transform.h"

namespace volmatch {

/// The GPU that it is on, if any.
std::optional<int> gpu_of(const api::Volume& volume);

/// `role` is such as "fixed". An array on a GPU stays there if it is given a holder, and is else copied to the host.
/// Throws InputError.
Input to_input(const api::Volume& volume, const std::string& role, const JobOptions& options,
               ArrayHolder* holder = nullptr);
/// With an empty path if it is not given.
Input to_input(const std::optional<api::Volume>& volume, const std::string& role, const JobOptions& options);

/// `name` is what messages call it, unless it has a name of its own.
TransformArgument to_argument(const api::AnyTransform& transform, const std::string& name);

/// From the lowest byte of any voxel to the highest.
std::span<const std::byte> bytes_spanned_by(const api::Array& array);

/// Whether each channel of each frame is packed by itself.
bool has_packed_volumes(const api::Array& array);

/// Copies from the memory of a GPU, once what other libraries have queued there is done.
void fetch_from_gpu(void* host, const void* from, std::size_t bytes, int gpu, JobOptions options);

/// A field in the caller's memory, which may be on a GPU.
HeldField lent_field(const void* vectors, const Grid& grid, std::optional<int> gpu, const JobOptions& options);

}  // namespace volmatch
