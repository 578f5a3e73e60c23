#include "io/read/hdf5/volume.h"

#include "io/file_names.h"
#include "io/read/byte_source.h"
#include "io/read/hdf5/choice.h"
#include "io/read/hdf5/conventions.h"
#include "io/read/hdf5/storage.h"
#include "io/read/hdf5/values.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

PixelType pixel_type_of(const Hdf5Handle& stored) {
  // h5py stores booleans so.
  if (H5Tget_class(stored) == H5T_ENUM) return pixel_type_of(Hdf5Handle(H5Tget_super(stored)));
  if (H5Tget_class(stored) == H5T_FLOAT) return H5Tget_size(stored) > 4 ? PixelType::kFloat64 : PixelType::kFloat32;
  if (H5Tget_class(stored) == H5T_INTEGER) {
    const Hdf5Handle native(H5Tget_native_type(stored, H5T_DIR_ASCEND));
    for (int type = 0; is_integer(PixelType(type)); ++type) {
      if (H5Tequal(hdf5_type_of(PixelType(type)), native) > 0) return PixelType(type);
    }
  }
  refuse("its voxels are not plain numbers. Save it with integers or floats.");
}

void send_index(const ArrayIndex& index, const Parent& parent) {
  parent.value(std::uint8_t(index.size()));
  parent.bytes(std::as_bytes(std::span(index)));
}

ArrayIndex received_index(const ChildProcess& child) {
  ArrayIndex index(child.value<std::uint8_t>());
  child.bytes(std::as_writable_bytes(std::span(index)));
  return index;
}

void send_header(const Hdf5Address& address, const Parent& parent) {
  parent.allow_walk_through(address.file);
  const Hdf5Handle file = open_hdf5(address.file);
  const std::string name = choose_data_set(file, address.data_set, parent);
  const Hdf5Handle set(try_data_set(file, name));
  parent.text(name);
  parent.value(hdf5_geometry(file, name, set));
  parent.value(pixel_type_of(Hdf5Handle(H5Dget_type(set))));
  send_index(sizes_of(set), parent);
  parent.texts(axis_names_of(file, name, set));
  Hdf5Storage storage = checked_storage(set, parent);
  storage.files.insert(address.file);
  parent.texts({storage.files.begin(), storage.files.end()});
  send_index(storage.chunk, parent);
  parent.value(storage.sources);
  parent.value(storage.has_gaps);
}

}  // namespace

std::optional<Hdf5Address> hdf5_address(const fs::path& path) {
  const auto is_hdf5 = [](const fs::path& file) {
    return has_extension(file, {".h5", ".hdf5", ".hdf", ".nxs", ".nx"});
  };
  const std::string& text = path.native();
  for (std::size_t colon = text.find(':'); colon != text.npos && !fs::exists(path); colon = text.find(':', colon + 1)) {
    if (is_hdf5(text.substr(0, colon))) return Hdf5Address{text.substr(0, colon), text.substr(colon + 1)};
  }
  return is_hdf5(path) ? std::optional(Hdf5Address{path, ""}) : std::nullopt;
}

StoredVolume open_hdf5_volume(Hdf5Address address) {
  require_file(address.file);
  if (first_bytes(address.file, 4) == "\x0e\x03\x13\x01")
    refuse("it is HDF4, which is not supported. Save it as HDF5.");
  const ChildProcess child(std::bind_front(send_header, address));
  address.data_set = child.text();
  StoredVolume stored{.header = {.grid = child.value<Grid>(), .type = child.value<PixelType>(), .format = "HDF5"},
                      .meaning = Meaning::kChannels};
  const ArrayIndex sizes = received_index(child);
  const ArrayAxes axes(sizes, child.texts(), stored);
  for (const std::string& file : child.texts()) stored.data_files.emplace_back(file);
  stored.set_decoders(
      Hdf5Values{address, axes, stored.header.type, received_index(child), child.value<std::int64_t>()});
  if (child.value<bool>()) stored.header.notes.emplace_back("Some of it was never written, and has the fill value.");
  return stored;
}

}  // namespace volmatch::io
