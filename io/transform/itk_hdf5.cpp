#include "io/transform/itk_hdf5.h"

#include "core/available_memory.h"
#include "io/read/byte_source.h"
#include "io/read/hdf5/child_process.h"
#include "io/read/hdf5/handle.h"
#include "io/read/voxel_block.h"

namespace volmatch::io {
namespace {

/// How many numbers are sent at a time. ITK's chunks have as many.
constexpr std::int64_t kNumbersAtOnce = 1 << 20;

bool has_member(const Hdf5Handle& group, const std::string& name) {
  return checked_hdf5(H5Lexists(group, name.c_str(), H5P_DEFAULT)) > 0;
}

std::int64_t length_of(const Hdf5Handle& set) {
  const ArrayIndex sizes = sizes_of(set);
  if (sizes.size() > 1) refuse_damaged("a transform in it has a table where it should have a list");
  return sizes.empty() ? H5Sget_simple_extent_npoints(Hdf5Handle(H5Dget_space(set))) : sizes[0];
}

void send_kind(const Hdf5Handle& group, const Parent& parent) {
  const Hdf5Handle set(H5Dopen2(group, "TransformType", H5P_DEFAULT)), type(H5Dget_type(set));
  if (H5Tis_variable_str(type) <= 0 || length_of(set) != 1) refuse_damaged("a transform in it has no name");
  char* text = nullptr;
  checked_hdf5(H5Dread(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, &text));
  parent.text(text != nullptr ? text : "");
}

/// Their count comes first, and is negative if the group lacks them.
void send_numbers(const Hdf5Handle& group, const std::string& name, const Parent& parent) {
  // ITK 4 left out a letter.
  const std::string spelling = (has_member(group, "Transform" + name) ? "Transform" : "Tranform") + name;
  if (!has_member(group, spelling)) return parent.value(std::int64_t{-1});
  const Hdf5Handle set(try_data_set(group, spelling));
  const std::int64_t length = length_of(set);
  require_capacity(length, std::int64_t(std::filesystem::file_size(file_holding(set))) * kMaxDeflateRatio);
  parent.value(length);
  std::vector<double> numbers;
  for (std::int64_t first = 0; first < length; first += kNumbersAtOnce) {
    numbers.resize(std::min(kNumbersAtOnce, length - first));
    parent.allow(4 * std::int64_t{sizeof(double)} * product_of(chunk_of(set)));
    read_block(set, {{first}, {std::ssize(numbers)}}, H5T_NATIVE_DOUBLE, numbers.data());
    parent.bytes(std::as_bytes(std::span(numbers)));
  }
}

std::optional<std::vector<double>> received_numbers(const ChildProcess& child) {
  const auto length = child.value<std::int64_t>();
  if (length < 0) return std::nullopt;
  require_host_memory(length * std::int64_t{sizeof(double) + sizeof(float)}, "its field");
  std::vector<double> numbers(length);
  for (std::int64_t first = 0; first < length; first += kNumbersAtOnce)
    child.bytes(std::as_writable_bytes(std::span(numbers).subspan(first, std::min(kNumbersAtOnce, length - first))));
  return numbers;
}

void send_entries(const std::filesystem::path& path, const Parent& parent) {
  const Hdf5Handle file = open_hdf5(path);
  if (!has_member(file, "TransformGroup")) return parent.value(hsize_t{0});
  const Hdf5Handle all(H5Gopen2(file, "TransformGroup", H5P_DEFAULT));
  H5G_info_t members;
  checked_hdf5(H5Gget_info(all, &members));
  parent.value(members.nlinks);
  for (hsize_t index = 0; index < members.nlinks; ++index) {
    const Hdf5Handle group(H5Gopen2(all, std::to_string(index).c_str(), H5P_DEFAULT));
    send_kind(group, parent);
    send_numbers(group, "Parameters", parent);
    send_numbers(group, "FixedParameters", parent);
  }
}

}  // namespace

std::vector<TransformEntry> hdf5_entries(const std::filesystem::path& path) {
  const ChildProcess child(std::bind_front(send_entries, path));
  std::vector<TransformEntry> entries;
  for (auto left = child.value<hsize_t>(); left > 0; --left)
    entries.push_back({child.text(), received_numbers(child).value_or(std::vector<double>()), received_numbers(child)});
  return entries;
}

}  // namespace volmatch::io
