#include "io/read/transform_entries.h"

#include <cstring>
#include <iterator>
#include <sstream>

#include "io/file_names.h"
#include "io/read/byte_source.h"

namespace volmatch::io {
namespace {

/// Far more than linear transforms take, and enough to name any other.
constexpr std::size_t kMaxBytes = std::size_t{16} << 20;

std::vector<TransformEntry> text_entries(const std::string& text) {
  std::vector<TransformEntry> entries;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string key;
    std::getline(words >> std::ws, key, ':');
    if (key == "Transform") words >> entries.emplace_back().kind;
    if (entries.empty()) continue;
    const std::vector<double> numbers{std::istream_iterator<double>(words), {}};
    if (key == "Parameters") entries.back().parameters = numbers;
    if (key == "FixedParameters") entries.back().fixed_parameters = numbers;
  }
  return entries;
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

std::vector<TransformEntry> read_transform_entries(const std::filesystem::path& path) {
  const std::string bytes = first_bytes(path, kMaxBytes);
  return has_extension(path, {".mat"}) ? matlab_entries(bytes) : text_entries(bytes);
}

}  // namespace volmatch::io
