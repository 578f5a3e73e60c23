#include "io/read/hdf5/handle.h"

namespace volmatch::io {

Hdf5Handle open_hdf5(const std::filesystem::path& path) {
  // Otherwise the library formats its call stack for each failure.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  // Cluster file systems may have no locks.
  const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(access, false, true);
  const hid_t unlocked = H5Fopen(path.c_str(), H5F_ACC_RDONLY, access);
  // If the program has the file open already, as through h5py, the library insists on the same locking.
  return Hdf5Handle(unlocked >= 0 ? unlocked : H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
}

hid_t try_data_set(hid_t place, const std::string& name) {
  const Hdf5Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  H5Pset_efile_prefix(access, "${ORIGIN}");
  return H5Dopen2(place, name.c_str(), access);
}

std::string hdf5_name(const std::function<ssize_t(char*, std::size_t)>& get) {
  std::string name(checked_hdf5(get(nullptr, 0)), '\0');
  checked_hdf5(get(name.data(), name.size() + 1));
  return name;
}

std::filesystem::path file_holding(hid_t object) { return hdf5_name(std::bind_front(H5Fget_name, object)); }

ArrayIndex sizes_of(const Hdf5Handle& set) {
  std::array<hsize_t, H5S_MAX_RANK> sizes{}, limits{};
  const int rank = checked_hdf5(H5Sget_simple_extent_dims(Hdf5Handle(H5Dget_space(set)), sizes.data(), limits.data()));
  ArrayIndex counts(rank);
  for (int axis = 0; axis < rank; ++axis) {
    if (sizes[axis] > limits[axis]) refuse_damaged("a data set in it is larger than its own limit");
    counts[axis] = as_count(double(sizes[axis]));
  }
  return counts;
}

ArrayIndex chunk_of(const Hdf5Handle& set) {
  const Hdf5Handle creation(H5Dget_create_plist(set));
  if (H5Pget_layout(creation) != H5D_CHUNKED) return {};
  std::array<hsize_t, H5S_MAX_RANK> sizes{};
  const int rank = checked_hdf5(H5Pget_chunk(creation, H5S_MAX_RANK, sizes.data()));
  double values = 1;
  for (int axis = 0; axis < rank; ++axis) values *= double(sizes[axis]);
  // The format's own limit is 4 GiB.
  if (rank != std::ssize(sizes_of(set)) || values < 1 || values > 0x1p32)
    refuse_damaged("the size of its chunks is invalid");
  return {sizes.begin(), sizes.begin() + rank};
}

hid_t hdf5_type_of(PixelType type) {
  return std::array{
      H5T_NATIVE_UINT8, H5T_NATIVE_INT8,   H5T_NATIVE_UINT16, H5T_NATIVE_INT16, H5T_NATIVE_UINT32,
      H5T_NATIVE_INT32, H5T_NATIVE_UINT64, H5T_NATIVE_INT64,  H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE}[int(type)];
}

void read_block(const Hdf5Handle& set, const ArrayBlock& block, hid_t type, void* target) {
  const std::vector<hsize_t> first(block.first.begin(), block.first.end()), size(block.size.begin(), block.size.end());
  const Hdf5Handle stored(H5Dget_space(set)), packed(H5Screate_simple(int(size.size()), size.data(), nullptr));
  checked_hdf5(H5Sselect_hyperslab(stored, H5S_SELECT_SET, first.data(), nullptr, size.data(), nullptr));
  checked_hdf5(H5Dread(set, type, packed, stored, H5P_DEFAULT, target));
}

}  // namespace volmatch::io
