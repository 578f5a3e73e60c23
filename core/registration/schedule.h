// The order of the stages, from coarse to fine.
#pragma once

#include "core/registration/prepare/image_pair.h"
#include "core/registration/settings.h"

namespace volmatch {

/// Registers a pair from scratch. `is_final` is false if finer tiles will follow.
Deformation register_whole(const ImagePair& pair, const RegistrationSettings& settings, bool is_final,
                           const Progress& progress);

/// Improves a field that is right at the resolution of `level` + 1, down to the finest level.
void refine_from(const ImagePair& pair, int level, float smoothness, bool is_final, Deformation& deformation,
                 const Progress& progress);

/// The most memory that `register_whole` takes for working images of these sizes, themselves included.
std::int64_t bytes_to_register(Int3 fixed, Int3 moving, const RegistrationSettings& settings);
/// Likewise for `refine_from`.
std::int64_t bytes_to_refine(Int3 fixed, Int3 moving);

}  // namespace volmatch
