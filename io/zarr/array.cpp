#include "io/zarr/array.h"

#include <isa-l/crc.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

namespace volmatch::io {
namespace {

using nlohmann::json;

static_assert(std::endian::native == std::endian::little, "a shard's index and checksums are taken as they lie");

[[noreturn]] void refuse_feature(std::string_view kind, const std::string& name) {
  refuse("its {}, {:.60}, is not supported. Save it again with zarr-python's defaults, and integers or float32.", kind,
         name);
}

ArrayIndex index_of(const json& list, std::size_t rank) {
  ArrayIndex index;
  for (const double size : list.get<std::vector<double>>()) index.push_back(as_count(size));
  const double values = std::accumulate(index.begin(), index.end(), 1.0, std::multiplies());
  if (index.size() != rank || !(values >= 1 && values < 0x1p56))
    refuse_damaged("its shape, or that of its chunks, is invalid");
  return index;
}

PixelType type_named(const std::string& name) {
  if (name == "bool") return PixelType::kUint8;
  for (int type = 0; type <= int(PixelType::kFloat64); ++type) {
    if (name == name_of(PixelType(type))) return PixelType(type);
  }
  refuse_feature("data type", name);
}

Compression compression_named(const std::string& name) {
  using enum Compression;
  static const std::map<std::string, Compression> kKnown{
      {"blosc", kBlosc}, {"zstd", kZstd}, {"gzip", kDeflate}, {"zlib", kDeflate}};
  constexpr std::string_view kPrefix = "numcodecs.";
  const auto known = kKnown.find(name.substr(name.starts_with(kPrefix) ? kPrefix.size() : 0));
  if (known == kKnown.end()) refuse_feature("codec", name);
  return known->second;
}

/// A float may be given by name, or as the hexadecimal digits of its bits.
void set_fill(const json& stated, ZarrArray& array) {
  visit_type(array.type, [&]<class T>(T value) {
    using Limits = std::numeric_limits<T>;
    if (stated.is_string() && !Limits::is_integer) {
      const std::string name = stated;
      const std::uint64_t bits = std::strtoull(name.c_str(), nullptr, 16);
      name.starts_with("0x") ? void(std::memcpy(&value, &bits, sizeof(value)))
                             : void(value = T(std::strtod(name.c_str(), nullptr)));
    } else if (stated.is_boolean()) {
      value = T(stated.get<bool>());
    } else if (stated.is_number_integer()) {
      value = stated.get<T>();
    } else if (!stated.is_null()) {
      const double number = stated;
      if (Limits::is_integer && !(number >= double(Limits::lowest()) && number < double(Limits::max()) + 1))
        refuse_damaged("its type cannot hold its fill value");
      value = T(number);
    }
    std::memcpy(array.fill.data(), &value, sizeof(value));
  });
}

/// `order` lists the array's axes as a chunk stores them, the slowest first.
void set_strides(const std::vector<std::size_t>& order, ZarrArray& array) {
  std::int64_t stride = 1;
  array.strides.resize(order.size());
  for (auto axis = order.rbegin(); axis != order.rend(); stride *= array.chunk[*axis++]) array.strides[*axis] = stride;
}

std::vector<std::size_t> natural_order(const ZarrArray& array) {
  std::vector<std::size_t> order(array.sizes.size());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

/// Early OME-Zarr kept its chunks in subfolders without saying so, and some versions of zarr-python forget that they
/// do.
bool has_subfolder(const std::filesystem::path& folder) {
  const std::filesystem::directory_iterator entries(folder);
  return std::any_of(begin(entries), end(entries), [](const auto& entry) {
    return entry.is_directory() && std::isdigit(static_cast<unsigned char>(entry.path().filename().native()[0]));
  });
}

void parse_version_2(const json& metadata, ZarrArray& array) {
  array.chunk = array.file_block = index_of(metadata.at("chunks"), array.sizes.size());
  const json separator = metadata.value("dimension_separator", json());
  array.separator = (separator.is_null() ? has_subfolder(array.folder) : separator == "/") ? '/' : '.';
  const std::string type = metadata.at("dtype").is_string() ? metadata.at("dtype").get<std::string>() : "a record";
  const std::map<char, std::string> kinds{{'u', "uint"}, {'i', "int"}, {'f', "float"}, {'b', "bool"}};
  if (type.size() != 3 || !kinds.contains(type[1])) refuse_feature("data type", type);
  array.type = type_named(kinds.at(type[1]) + (type[1] == 'b' ? "" : std::to_string(8 * (type[2] - '0'))));
  array.swap_bytes = type[0] == '>';
  if (const json& compressor = metadata.at("compressor"); !compressor.is_null())
    array.compression = compression_named(compressor.at("id"));
  if (const auto filters = metadata.find("filters"); filters != metadata.end() && !filters->empty())
    refuse_feature("filter", filters->at(0).at("id"));
  std::vector<std::size_t> order = natural_order(array);
  if (metadata.at("order") == "F") std::ranges::reverse(order);
  set_strides(order, array);
}

/// An extension is its name, or an object with its name and perhaps its settings.
std::string name_of_extension(const json& extension) {
  return extension.is_string() ? extension : extension.at("name");
}

const json& settings_of(const json& extension) {
  static const json kNone = json::object();
  return extension.contains("configuration") ? extension.at("configuration") : kNone;
}

void parse_codecs(const json& codecs, ZarrArray& array) {
  std::vector<std::size_t> order = natural_order(array);
  for (const json& codec : codecs) {
    const std::string name = name_of_extension(codec);
    if (name == "transpose") {
      const std::vector<std::size_t> moves = settings_of(codec).at("order"), before = order;
      if (!std::ranges::is_permutation(moves, before)) refuse_damaged("its order of axes is invalid");
      std::ranges::transform(moves, order.begin(), [&](std::size_t axis) { return before[axis]; });
    } else if (name == "bytes") {
      array.swap_bytes = settings_of(codec).value("endian", "little") == "big";
    } else if (array.has_checksum || (name != "crc32c" && array.compression != Compression::kNone)) {
      refuse_feature("further codec", name);
    } else if (name == "crc32c") {
      array.has_checksum = true;
    } else {
      array.compression = compression_named(name);
    }
  }
  set_strides(order, array);
}

void parse_shards(const json& settings, ZarrArray& array) {
  ZarrArray index = array;
  parse_codecs(settings.at("index_codecs"), index);
  if (index.swap_bytes || index.compression != Compression::kNone || index.strides != packed_strides(index.chunk))
    refuse_feature("encoding", "that of its shards' index");
  array.shards = {settings.value("index_location", "end") == "start", index.has_checksum};
  array.chunk = index_of(settings.at("chunk_shape"), array.sizes.size());
  for (std::size_t axis = 0; axis < array.chunk.size(); ++axis) {
    if (array.file_block[axis] % array.chunk[axis] != 0) refuse_damaged("its shards do not consist of whole chunks");
  }
  parse_codecs(settings.at("codecs"), array);
}

void parse_version_3(const json& metadata, ZarrArray& array) {
  const json &grid = metadata.at("chunk_grid"), &keys = metadata.at("chunk_key_encoding"),
             &codecs = metadata.at("codecs");
  if (name_of_extension(grid) != "regular") refuse_feature("grid of chunks", name_of_extension(grid));
  array.chunk = array.file_block = index_of(settings_of(grid).at("chunk_shape"), array.sizes.size());
  const bool has_default_keys = name_of_extension(keys) == "default";
  if (!has_default_keys && name_of_extension(keys) != "v2") refuse_feature("naming of chunks", name_of_extension(keys));
  array.separator = settings_of(keys).value("separator", has_default_keys ? "/" : ".") == "/" ? '/' : '.';
  if (has_default_keys) array.name_start = {'c', array.separator};
  if (const auto others = metadata.find("storage_transformers"); others != metadata.end() && !others->empty())
    refuse_feature("storage transformer", name_of_extension(others->at(0)));
  array.type = type_named(name_of_extension(metadata.at("data_type")));
  const bool is_sharded = codecs.size() == 1 && name_of_extension(codecs.at(0)) == "sharding_indexed";
  is_sharded ? parse_shards(settings_of(codecs[0]), array) : parse_codecs(codecs, array);
}

}  // namespace

std::filesystem::path ZarrArray::file_of(const ArrayBlock& block) const {
  std::string name = name_start;
  for (std::size_t axis = 0; axis < file_block.size(); ++axis)
    name.append(std::to_string(block.first[axis] / file_block[axis])).push_back(separator);
  name.pop_back();
  return folder / name;
}

ZarrArray parse_zarr_array(const std::filesystem::path& folder, const json& metadata) {
  ZarrArray array{folder, index_of(metadata.at("shape"), metadata.at("shape").size())};
  const int version = metadata.at("zarr_format");
  if (version != 2 && version != 3) refuse_feature("version of Zarr", std::to_string(version));
  version == 2 ? parse_version_2(metadata, array) : parse_version_3(metadata, array);
  set_fill(metadata.at("fill_value"), array);
  if (array.chunk_bytes() > std::numeric_limits<int>::max() / 2)
    refuse("its chunks have 1 GiB or more. Save it again in smaller ones, such as of 64 or 128 voxels a side.");
  // Each chunk takes some time to look for, whether or not it is there.
  constexpr std::int64_t kManyChunks = 1 << 20, kTinyChunk = 1024;
  if (product_of(array.chunk) < kTinyChunk && product_of(array.sizes) / product_of(array.chunk) > kManyChunks)
    refuse("it has over a million tiny chunks. Save it again in larger ones, such as of 64 or 128 voxels a side.");
  return array;
}

std::uint32_t zarr_checksum(std::span<const std::byte> bytes) {
  return ~crc32_iscsi(reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data())), int(bytes.size()), ~0U);
}

}  // namespace volmatch::io
