// Objects of libhdf5, and its failures as refusals. Use them only in a ChildProcess.
#pragma once

#include <hdf5.h>

#include <filesystem>

#include "io/read/array_axes.h"

namespace volmatch::io {

/// Takes the result of any call into the library.
template <class Result>
Result checked_hdf5(Result result) {
  if (result < 0) refuse_damaged("the HDF5 library cannot read it");
  return result;
}

/// Owns a file, group, data set, attribute, data space, type or property list.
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

Hdf5Handle open_hdf5(const std::filesystem::path& path);

/// Negative if it cannot be opened. Raw data that it names are looked for beside its file.
hid_t try_data_set(hid_t place, const std::string& name);

/// The text that one of the library's functions puts into a buffer, and whose length it returns.
std::string hdf5_name(const std::function<ssize_t(char*, std::size_t)>& get);

/// The file that holds the object, which differs from the one that was opened if a link led to it.
std::filesystem::path file_holding(hid_t object);

/// The slowest axis comes first.
ArrayIndex sizes_of(const Hdf5Handle& set);
/// Empty unless it is stored in chunks.
ArrayIndex chunk_of(const Hdf5Handle& set);

/// In this machine's byte order.
hid_t hdf5_type_of(PixelType type);

/// Converts the values to `type`, and packs them into `target`.
void read_block(const Hdf5Handle& set, const ArrayBlock& block, hid_t type, void* target);

}  // namespace volmatch::io
