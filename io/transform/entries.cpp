#include "io/transform/entries.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "core/available_memory.h"
#include "core/volume.h"
#include "io/read/byte_source.h"
#include "io/read/refusal.h"
#include "io/table/text_file.h"
#include "io/transform/elastix.h"
#include "io/transform/itk_hdf5.h"

namespace volmatch::io {
namespace {

/// Enough to tell the kind of file, and far more than linear transforms take.
constexpr std::size_t kHeadBytes = std::size_t{1} << 20;
constexpr std::string_view kBlanks = " \t\r\n";

TransformEntries text_entries(std::string_view text) {
  TransformEntries file;
  while (!text.empty()) {
    const std::string_view line = take_line(text), value = line.substr(line.find(':') + 1);
    if (line.starts_with(kUnitComment)) file.unit = without_blanks(value);
    if (line.starts_with("Transform:")) file.entries.push_back({without_blanks(value)});
    if (file.entries.empty()) continue;
    if (line.starts_with("Parameters:")) file.entries.back().parameters = leading_numbers(value);
    if (line.starts_with("FixedParameters:")) file.entries.back().fixed_parameters = leading_numbers(value);
  }
  return file;
}

/// As FSL, NiftyReg, greedy, MRtrix and AFNI write them, each in a convention of its own.
bool is_bare_matrix(std::string_view text) {
  std::size_t numbers = 0;
  while (!text.empty()) {
    std::string line(take_line(text));
    std::ranges::replace(line, ',', ' ');
    const std::size_t in_line = leading_numbers(line).size();
    if (in_line % 4 != 0) return false;
    numbers += in_line;
  }
  return numbers == 12 || numbers == 16;
}

template <class T>
std::vector<double> numbers_in(std::string_view bytes) {
  std::vector<double> numbers;
  for (T number; !bytes.empty(); bytes.remove_prefix(sizeof(T))) {
    std::memcpy(&number, bytes.data(), sizeof(T));
    numbers.push_back(number);
  }
  return numbers;
}

/// Each transform is a column named after its kind, then one of fixed parameters.
std::vector<TransformEntry> matlab_entries(std::string_view bytes) {
  constexpr std::uint32_t kFloat64 = 0;
  constexpr std::uint32_t kFloat32 = 10;
  struct {
    std::uint32_t type, rows, columns, is_complex, name_size;
  } header{};
  std::vector<TransformEntry> entries;
  while (!bytes.empty()) {
    if (bytes.size() < sizeof(header)) return {};
    std::memcpy(&header, bytes.data(), sizeof(header));
    bytes.remove_prefix(sizeof(header));
    const std::size_t size = header.rows * (header.type == kFloat32 ? sizeof(float) : sizeof(double));
    const bool is_column = (header.type == kFloat64 || header.type == kFloat32) && header.columns == 1;
    if (!is_column || header.is_complex || header.name_size + size > bytes.size()) return {};
    const std::string_view data = bytes.substr(header.name_size, size);
    const std::vector<double> numbers = header.type == kFloat32 ? numbers_in<float>(data) : numbers_in<double>(data);
    if (entries.empty() || entries.back().fixed_parameters) {
      entries.push_back({{bytes.data(), strnlen(bytes.data(), header.name_size)}, numbers});
    } else {
      entries.back().fixed_parameters = numbers;
    }
    bytes.remove_prefix(header.name_size + size);
  }
  return entries;
}

}  // namespace

std::optional<Grid> grid_of_parameters(const std::vector<double>& fixed) {
  if (fixed.size() != 18) return std::nullopt;
  const auto triple = [&](int first) { return Double3{fixed[first], fixed[first + 1], fixed[first + 2]}; };
  const Double3 size = triple(0);
  if (!(least(size) >= 1 && greatest(size) <= kMaxAxisVoxels && std::isfinite(length(size)))) return std::nullopt;
  const Mat3<double> direction = Mat3<double>{triple(9), triple(12), triple(15)}.transposed();
  return Grid{size.as<int>(), {direction * Mat3<double>::diagonal(triple(6)), triple(3)}};
}

std::string whole_transform_file(const std::filesystem::path& path) {
  const std::size_t size = std::filesystem::file_size(path);
  require_host_memory(4 * std::int64_t(size), "reading it");
  return first_bytes(path, size);
}

std::string_view take_line(std::string_view& text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line.substr(std::min(line.find_first_not_of(kBlanks), line.size()));
}

std::string without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(kBlanks) + 1));
}

std::vector<double> leading_numbers(std::string_view text) {
  std::vector<double> numbers;
  for (std::size_t at = 0; (at = text.find_first_not_of(" \t\r+", at)) != text.npos;) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.data() + at, text.data() + text.size(), number);
    if (error != std::errc()) break;
    numbers.push_back(number);
    at = end - text.data();
  }
  return numbers;
}

TransformEntries read_transform_entries(const std::filesystem::path& path) {
  const std::string head = first_bytes(path, kHeadBytes);
  if (head.starts_with("\x89HDF")) return {hdf5_entries(path)};
  if (head.find('\0') != head.npos)
    return {head.find("Transform") != head.npos ? matlab_entries(whole_transform_file(path))
                                                : std::vector<TransformEntry>()};
  if (looks_like_elastix(path, head)) return elastix_entries(path);
  if (is_bare_matrix(head)) {
    refuse(
        "a bare matrix does not state its axes or its direction, and programs differ in both. Make it an ITK "
        "transform: 'c3d_affine_tool FILE -oitk OUT.tfm' for NiftyReg's and greedy's, and 'c3d_affine_tool -ref FIXED "
        "-src MOVING FILE -fsl2ras -oitk OUT.tfm' for FSL's.");
  }
  return head.find("Transform:") != head.npos ? text_entries(whole_transform_file(path)) : TransformEntries();
}

std::vector<std::filesystem::path> files_of_transform(const std::filesystem::path& path) {
  return looks_like_elastix(path, first_bytes(path, kHeadBytes)) ? elastix_files(path) : std::vector{path};
}

}  // namespace volmatch::io
