// The metadata of a Zarr array, in version 2 or 3 of the format.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "io/read/array_axes.h"
#include "io/read/decompress.h"

namespace volmatch::io {

/// A file that holds many chunks, and an index of where each lies in it.
struct ZarrShards {
  bool is_index_first = false;
  bool has_index_checksum = false;
};

struct ZarrArray {
  std::filesystem::path folder;
  ArrayIndex sizes{};
  /// What is compressed together.
  ArrayIndex chunk{};
  /// What one file holds: a chunk, or a shard of chunks.
  ArrayIndex file_block{};
  std::optional<ZarrShards> shards{};

  PixelType type = PixelType::kUint8;
  bool swap_bytes = false;
  /// Of the values in an unpacked chunk.
  ArrayIndex strides{};
  Compression compression = Compression::kNone;
  /// Whether a CRC-32C follows each packed chunk.
  bool has_checksum = false;
  /// The bytes of the value that a chunk has if it is not stored.
  std::array<std::byte, 8> fill{};

  /// A file's name is this, and then the numbers of its block between separators.
  std::string name_start{};
  char separator = '.';

  std::int64_t chunk_bytes() const { return product_of(chunk) * size_of(type); }
  std::filesystem::path file_of(const ArrayBlock& block) const;
};

/// Refuses what it cannot decode. Throws the JSON library's errors if `metadata` lacks something.
ZarrArray parse_zarr_array(const std::filesystem::path& folder, const nlohmann::json& metadata);

/// The CRC-32C, as Zarr appends it.
std::uint32_t zarr_checksum(std::span<const std::byte> bytes);

/// For the offset and the size of a chunk that a shard lacks.
constexpr std::uint64_t kAbsentChunk = ~std::uint64_t{0};

}  // namespace volmatch::io
