// Looks at volumes that lie on a GPU, with as little as possible crossing the bus. `executor` runs on that GPU.
#pragma once

#include <vector>

#include "core/compute/executor.h"
#include "core/volume.h"

namespace volmatch {

Volume copy_to_host(Executor& executor, const Volume& volume);

/// What `sorted_sample` gives for the same image on the host.
std::vector<double> sorted_sample(Executor& executor, const Volume& image);

/// Whether no vector is NaN or infinite.
bool is_finite(Executor& executor, const Volume& field);

}  // namespace volmatch
