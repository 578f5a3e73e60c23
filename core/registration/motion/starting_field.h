// What the user gives as a start, as a deformation.
#pragma once

#include "core/registration/settings.h"
#include "core/registration/warp/deformation.h"

namespace volmatch {

/// Where a fit starts: the initial field, the initial transform, or else the headers' pose. Of a field, a linear model
/// takes the nearest map of its kind.
Deformation starting_deformation(const Pyramid& fixed, const RegistrationSettings& settings);

/// Nodes whose shifts the host computes, on all threads.
Floats upload_nodes(Executor& executor, Int3 size, const std::function<Double3(Int3)>& shift_of);

/// At a physical point, or at the nearest that the field covers.
Double3 displacement_near(const Volume& field, Double3 point);

}  // namespace volmatch
