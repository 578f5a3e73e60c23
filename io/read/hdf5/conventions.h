// HDF5 has no place for the meaning of axes or for a geometry, so each program has its own.
#pragma once

#include "io/read/hdf5/handle.h"

namespace volmatch::io {

/// From ilastik's tags, dimension labels, netCDF's dimension scales, or the attributes of NeXus, Data Exchange and
/// MINC. Empty if there are none. `name` is the data set's path in `file`.
std::vector<std::string> axis_names_of(const Hdf5Handle& file, const std::filesystem::path& name,
                                       const Hdf5Handle& set);

/// All but the size. ITK keeps it beside the voxels, and Fiji and ilastik in an attribute.
Grid hdf5_geometry(const Hdf5Handle& file, const std::filesystem::path& name, const Hdf5Handle& set);

}  // namespace volmatch::io
