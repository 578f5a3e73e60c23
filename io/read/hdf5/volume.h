// A data set of an HDF5 file, named as FILE.h5:/path.
#pragma once

#include "io/read/stored_volume.h"

namespace volmatch::io {

struct Hdf5Address {
  std::filesystem::path file;
  /// Empty for the file's only volume.
  std::string data_set;
};

/// Nothing unless `path` names an HDF5 file, or a place in one.
std::optional<Hdf5Address> hdf5_address(const std::filesystem::path& path);

StoredVolume open_hdf5_volume(Hdf5Address address);

}  // namespace volmatch::io
