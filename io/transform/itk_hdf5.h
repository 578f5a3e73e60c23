// ITK's HDF5 transform files, as ANTs and 3D Slicer write them.
#pragma once

#include "io/transform/entries.h"

namespace volmatch::io {

std::vector<TransformEntry> hdf5_entries(const std::filesystem::path& path);

}  // namespace volmatch::io
