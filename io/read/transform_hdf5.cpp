#include "io/read/transform_hdf5.h"

#include "core/available_memory.h"
#include "io/read/hdf5_handle.h"
#include "io/read/refusal.h"

namespace volmatch::io {
namespace {

bool has_member(const Hdf5Handle& group, const std::string& name) {
  return H5Lexists(group, name.c_str(), H5P_DEFAULT) > 0;
}

std::int64_t length_of(const Hdf5Handle& set) {
  return checked_hdf5(H5Sget_simple_extent_npoints(Hdf5Handle(H5Dget_space(set))));
}

std::string read_kind(const Hdf5Handle& group) {
  const Hdf5Handle set(H5Dopen2(group, "TransformType", H5P_DEFAULT)), type(H5Dget_type(set));
  if (H5Tis_variable_str(type) <= 0 || length_of(set) != 1) refuse_damaged("a transform in it has no name");
  char* text = nullptr;
  checked_hdf5(H5Dread(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, &text));
  const std::unique_ptr<char, decltype(&H5free_memory)> owned(text, H5free_memory);
  return text != nullptr ? text : "";
}

std::optional<std::vector<double>> read_numbers(const Hdf5Handle& group, const std::string& name) {
  // ITK 4 left out a letter.
  for (const std::string& spelling : {"Transform" + name, "Tranform" + name}) {
    if (!has_member(group, spelling)) continue;
    const Hdf5Handle set(H5Dopen2(group, spelling.c_str(), H5P_DEFAULT));
    const std::int64_t length = std::min(length_of(set), std::int64_t{1} << 56);
    require_host_memory(length * std::int64_t{sizeof(double) + sizeof(float)}, "its field");
    std::vector<double> numbers(length);
    if (length > 0) checked_hdf5(H5Dread(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers.data()));
    return numbers;
  }
  return std::nullopt;
}

}  // namespace

std::vector<TransformEntry> hdf5_entries(const std::filesystem::path& path) {
  const Hdf5Handle file = open_hdf5(path);
  std::vector<TransformEntry> entries;
  if (!has_member(file, "TransformGroup")) return entries;
  const Hdf5Handle all(H5Gopen2(file, "TransformGroup", H5P_DEFAULT));
  H5G_info_t members;
  checked_hdf5(H5Gget_info(all, &members));
  for (hsize_t index = 0; index < members.nlinks; ++index) {
    const Hdf5Handle group(H5Gopen2(all, std::to_string(index).c_str(), H5P_DEFAULT));
    entries.push_back({read_kind(group), read_numbers(group, "Parameters").value_or(std::vector<double>()),
                       read_numbers(group, "FixedParameters")});
  }
  return entries;
}

}  // namespace volmatch::io
