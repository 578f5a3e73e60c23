// Objects of libhdf5, and its failures as refusals.
#pragma once

#include <hdf5.h>

#include <filesystem>

#include "io/read/refusal.h"

namespace volmatch::io {

/// Takes the result of any call into the library.
template <class Result>
Result checked_hdf5(Result result) {
  if (result < 0) refuse_damaged("the HDF5 library cannot read it");
  return result;
}

/// Owns a file, group, data set, data space or type.
class Hdf5Handle {
 public:
  explicit Hdf5Handle(hid_t id) : id_(checked_hdf5(id)) {}
  Hdf5Handle(const Hdf5Handle&) = delete;
  Hdf5Handle& operator=(const Hdf5Handle&) = delete;
  ~Hdf5Handle() { H5Idec_ref(id_); }

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

inline Hdf5Handle open_hdf5(const std::filesystem::path& path) {
  // Otherwise the library prints its call stack for each failure on this thread.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  // Cluster file systems may have no locks.
  const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(access, false, true);
  const hid_t unlocked = H5Fopen(path.c_str(), H5F_ACC_RDONLY, access);
  // If this process has the file open already, as through h5py, the library insists on the same locking.
  return Hdf5Handle(unlocked >= 0 ? unlocked : H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
}

}  // namespace volmatch::io
