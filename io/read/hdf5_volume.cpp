#include "io/read/hdf5_volume.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "io/file_names.h"
#include "io/read/byte_source.h"
#include "io/read/hdf5_handle.h"
#include "io/read/voxel_block.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

/// The slowest first.
std::vector<hsize_t> sizes_of(const Hdf5Handle& set) {
  std::vector<hsize_t> sizes(H5S_MAX_RANK);
  sizes.resize(checked_hdf5(H5Sget_simple_extent_dims(Hdf5Handle(H5Dget_space(set)), sizes.data(), nullptr)));
  return sizes;
}

/// Which of them count: all but surplus axes of size 1.
std::vector<std::size_t> axes_among(const std::vector<hsize_t>& sizes) {
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] != 1 || axes.size() + sizes.size() - axis <= 3) axes.push_back(axis);
  }
  return axes;
}

void read_hyperslab(const Hdf5Handle& set, const std::vector<hsize_t>& sizes, const Box& box, hid_t type,
                    void* target) {
  std::vector<hsize_t> first(sizes.size(), 0), counts(sizes.size(), 1);
  int along = 2;
  for (const std::size_t axis : axes_among(sizes)) first[axis] = box.first[along], counts[axis] = box.size[along--];
  const Hdf5Handle stored(H5Dget_space(set)), packed(H5Screate_simple(int(counts.size()), counts.data(), nullptr));
  checked_hdf5(H5Sselect_hyperslab(stored, H5S_SELECT_SET, first.data(), nullptr, counts.data(), nullptr));
  checked_hdf5(H5Dread(set, type, packed, stored, H5P_DEFAULT, target));
}

/// Negative if there is none of that name.
hid_t try_data_set(hid_t place, const std::string& name) { return H5Dopen2(place, name.c_str(), H5P_DEFAULT); }

std::vector<std::string> volumes_in(const Hdf5Handle& file) {
  std::vector<std::string> names;
  const auto keep_name = [](hid_t, const char* name, const H5L_info_t* link, void* kept) -> herr_t {
    if (link->type == H5L_TYPE_HARD) static_cast<decltype(names)*>(kept)->push_back(std::string("/") + name);
    return 0;
  };
  checked_hdf5(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, keep_name, &names));
  std::erase_if(names, [&](const std::string& name) {
    const hid_t set = try_data_set(file, name);
    return set < 0 || sizes_of(Hdf5Handle(set)).size() < 3;
  });
  return names;
}

std::string choose_data_set(const Hdf5Handle& file, const std::string& wanted) {
  if (const hid_t set = wanted.empty() ? -1 : try_data_set(file, wanted); set >= 0) {
    H5Dclose(set);
    return wanted;
  }
  constexpr std::size_t kMostListed = 12;
  std::vector<std::string> names = volumes_in(file);
  if (wanted.empty() && names.size() == 1) return names[0];
  if (names.empty()) refuse("it holds no 3D data set. Give a file that has a volume.");
  if (names.size() > kMostListed) {
    names.resize(kMostListed);
    names.emplace_back("and more");
  }
  refuse("{}its volumes are {}. Name one as FILE.h5:/path.", wanted.empty() ? "" : "it has no such data set; ",
         fmt::join(names, ", "));
}

/// In PixelType's order.
std::array<hid_t, 10> native_types() {
  return {H5T_NATIVE_UINT8, H5T_NATIVE_INT8,   H5T_NATIVE_UINT16, H5T_NATIVE_INT16, H5T_NATIVE_UINT32,
          H5T_NATIVE_INT32, H5T_NATIVE_UINT64, H5T_NATIVE_INT64,  H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
}

PixelType hdf5_type(const Hdf5Handle& stored) {
  // h5py stores booleans so.
  if (H5Tget_class(stored) == H5T_ENUM) return hdf5_type(Hdf5Handle(H5Tget_super(stored)));
  if (H5Tget_class(stored) == H5T_FLOAT) return H5Tget_size(stored) > 4 ? PixelType::kFloat64 : PixelType::kFloat32;
  if (H5Tget_class(stored) == H5T_INTEGER) {
    const Hdf5Handle native(H5Tget_native_type(stored, H5T_DIR_ASCEND));
    const std::array types = native_types();
    const auto* found = std::ranges::find_if(types, [&](hid_t type) { return H5Tequal(type, native) > 0; });
    if (found != types.end()) return PixelType(found - types.begin());
  }
  refuse("its voxels are not plain numbers. Save it with integers or floats.");
}

void require_filters(const Hdf5Handle& creation) {
  for (int index = 0; index < H5Pget_nfilters(creation); ++index) {
    std::array<char, 32> name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(creation, index, nullptr, nullptr, nullptr, name.size() - 1, name.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    refuse(
        "its compression, \"{}\" (filter {}), is not supported. Copy it without:\n"
        "python3 -c \"import h5py; h5py.File('OUT.h5', 'w')['volume'] = h5py.File('IN')['PATH'][()]\"",
        name.data(), filter);
  }
}

/// The library fills in for the files of a virtual data set that it cannot find.
void find_sources(const Hdf5Handle& creation, const fs::path& file, std::vector<fs::path>& files) {
  std::size_t count = 0;
  if (H5Pget_layout(creation) == H5D_VIRTUAL) checked_hdf5(H5Pget_virtual_count(creation, &count));
  for (std::size_t index = 0; index < count; ++index) {
    std::string name(checked_hdf5(H5Pget_virtual_filename(creation, index, nullptr, 0)), '\0');
    H5Pget_virtual_filename(creation, index, name.data(), name.size() + 1);
    if (name == "." || name.find('%') != name.npos) continue;
    const fs::path stated = file.parent_path() / name;
    files.push_back(fs::exists(stated) ? stated : file.parent_path() / stated.filename());
    require_data_file(files.back());
  }
}

/// Of a data set with just that many numbers.
template <std::size_t Count>
std::optional<std::array<double, Count>> numbers_at(const Hdf5Handle& file, const fs::path& name) {
  const hid_t id = try_data_set(file, name);
  if (id < 0) return std::nullopt;
  const Hdf5Handle set(id);
  if (H5Sget_simple_extent_npoints(Hdf5Handle(H5Dget_space(set))) != Count) return std::nullopt;
  std::array<double, Count> numbers{};
  checked_hdf5(H5Dread(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers.data()));
  return numbers;
}

/// HDF5 has no place for it. ITK keeps it beside the voxels, and Fiji and ilastik in an attribute.
void read_hdf5_geometry(const Hdf5Handle& file, const fs::path& name, const Hdf5Handle& set, Grid& grid) {
  if (name.filename() == "VoxelData") {
    const auto spacing = numbers_at<3>(file, name.parent_path() / "Spacing");
    const auto origin = numbers_at<3>(file, name.parent_path() / "Origin");
    const auto directions = numbers_at<9>(file, name.parent_path() / "Directions");
    for (std::size_t axis = 0; axis < 3 && spacing && origin && directions; ++axis) {
      const double* direction = &(*directions)[3 * axis];
      grid.physical_from_index.linear[int(axis)] = Double3{direction[0], direction[1], direction[2]} * (*spacing)[axis];
      grid.physical_from_index.offset[int(axis)] = (*origin)[axis];
    }
    if (spacing && origin && directions) return;
  }
  grid.unit = LengthUnit::voxel();
  constexpr const char* kSpacing = "element_size_um";
  if (H5Aexists(set, kSpacing) <= 0) return;
  const Hdf5Handle attribute(H5Aopen(set, kSpacing, H5P_DEFAULT));
  std::array<double, 3> zyx{};
  if (H5Sget_simple_extent_npoints(Hdf5Handle(H5Aget_space(attribute))) != 3) return;
  checked_hdf5(H5Aread(attribute, H5T_NATIVE_DOUBLE, zyx.data()));
  grid.physical_from_index.linear = Mat3<double>::diagonal({zyx[2], zyx[1], zyx[0]});
  grid.unit = {1e-3};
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
  const Hdf5Handle file = open_hdf5(address.file);
  address.data_set = choose_data_set(file, address.data_set);
  const Hdf5Handle set(try_data_set(file, address.data_set)), creation(H5Dget_create_plist(set));
  const std::vector<hsize_t> sizes = sizes_of(set);
  const std::vector<std::size_t> axes = axes_among(sizes);
  if (axes.size() != 3) refuse_dimensions(int(axes.size()));

  StoredVolume stored{.header = {.grid = {}, .format = "HDF5"}};
  stored.set_size({std::int64_t(sizes[axes[2]]), std::int64_t(sizes[axes[1]]), std::int64_t(sizes[axes[0]])});
  stored.header.type = hdf5_type(Hdf5Handle(H5Dget_type(set)));
  read_hdf5_geometry(file, address.data_set, set, stored.header.grid);
  require_filters(creation);
  stored.data_files = {address.file};
  find_sources(creation, address.file, stored.data_files);
  stored.set_decoders([address, sizes](const Box& box, const Destinations& destinations) {
    const Hdf5Handle file = open_hdf5(address.file), set(try_data_set(file, address.data_set));
    if (sizes_of(set) != sizes) refuse_damaged("it changed while it was read");
    const Volume& volume = *destinations(0, 0).volume;
    read_hyperslab(set, sizes, box, native_types()[int(volume.type)], volume.memory.data());
  });
  return stored;
}

}  // namespace volmatch::io
