// Which data set of an HDF5 file is meant.
#pragma once

#include "io/read/hdf5/child_process.h"
#include "io/read/hdf5/handle.h"

namespace volmatch::io {

/// `wanted` if that can be opened. If it is empty, the only volume that the file holds or links to.
std::string choose_data_set(const Hdf5Handle& file, const std::string& wanted, const Parent& parent);

}  // namespace volmatch::io
