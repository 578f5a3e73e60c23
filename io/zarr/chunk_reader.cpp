#include "io/zarr/chunk_reader.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <cstring>

#include "io/read/byte_source.h"
#include "io/read/voxel_block.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

/// For the chunks that all threads hold at once, packed and unpacked.
constexpr std::int64_t kMostChunkBytes = 256 << 20;

std::span<const std::byte> without_checksum(std::span<const std::byte> bytes) {
  std::uint32_t stated = 0;
  if (bytes.size() < sizeof(stated)) refuse_damaged("it is truncated");
  const std::span<const std::byte> data = bytes.first(bytes.size() - sizeof(stated));
  std::memcpy(&stated, data.data() + data.size(), sizeof(stated));
  if (stated != zarr_checksum(data)) refuse_damaged("it is truncated, or fails its checksum");
  return data;
}

/// A link that leads nowhere, as a data set that is not yet fetched has them, counts as a file.
bool is_stored(const fs::path& file, const fs::path& folder) {
  if (fs::is_symlink(file) || fs::exists(file)) return true;
  for (fs::path above = file.parent_path(); above.native().size() > folder.native().size();
       above = above.parent_path()) {
    if (fs::is_directory(above)) return false;
    if (fs::is_symlink(above) || fs::exists(above)) return true;
  }
  return false;
}

struct BoxRead {
  const ZarrArray& array;
  const ArrayAxes& axes;
  const Box& box;
  const Destinations& destinations;
  ArrayBlock part = axes.part_of(box);

  void read_all() const {
    const BlockRange files(part, array.file_block);
    tbb::parallel_for(std::int64_t{0}, files.count(), [&](std::int64_t number) {
      const ArrayBlock block = files[number];
      if (!axes.is_wanted(block, destinations)) return;
      const fs::path file = array.file_of(block);
      try {
        is_stored(file, array.folder) ? read_file(file, block) : fill(block);
      } catch (const InputError& error) {
        throw InputError(file.lexically_relative(array.folder.parent_path()).string(), ": ", error.message());
      }
    });
  }

  void fill(const ArrayBlock& whole) const {
    const ArrayBlock block = overlap_of(whole, part);
    const int x = axes.axis(ArrayAxes::kX), bytes = size_of(array.type);
    std::vector<std::byte> row(block.size[x] * bytes);
    for (std::size_t at = 0; at < row.size(); ++at) row[at] = array.fill[at % bytes];
    ArrayIndex strides(block.size.size());
    strides[x] = 1;
    axes.put(block, row, strides, array.type, box, destinations);
  }

  void read_file(const fs::path& file, const ArrayBlock& block) const {
    // This also throws for what is no regular file.
    const auto size = std::int64_t(fs::file_size(file));
    const ByteSource source(file, 0, false);
    array.shards ? read_shard(source, size, block) : read_chunk(source, 0, size, block);
  }

  void read_shard(const ByteSource& source, std::int64_t size, const ArrayBlock& shard) const {
    ArrayIndex counts = array.file_block;
    for (std::size_t axis = 0; axis < counts.size(); ++axis) counts[axis] /= array.chunk[axis];
    using Entry = std::array<std::uint64_t, 2>;
    const std::int64_t index_bytes =
        product_of(counts) * std::int64_t{sizeof(Entry)} + (array.shards->has_index_checksum ? 4 : 0);
    require_capacity(index_bytes, std::min<std::int64_t>(size, std::numeric_limits<int>::max()));
    std::vector<std::byte> index(index_bytes);
    source.read_rows(array.shards->is_index_first ? 0 : size - index_bytes, index_bytes, index_bytes, index);
    if (array.shards->has_index_checksum) without_checksum(index);

    const ArrayIndex strides = packed_strides(counts);
    const BlockRange chunks(overlap_of(shard, part), array.chunk);
    tbb::parallel_for(std::int64_t{0}, chunks.count(), [&](std::int64_t number) {
      const ArrayBlock chunk = chunks[number];
      if (!axes.is_wanted(chunk, destinations)) return;
      std::int64_t place = 0;
      for (std::size_t axis = 0; axis < strides.size(); ++axis)
        place += (chunk.first[axis] - shard.first[axis]) / array.chunk[axis] * strides[axis];
      Entry entry{};
      std::memcpy(entry.data(), &index[place * sizeof(entry)], sizeof(entry));
      const auto [offset, bytes] = entry;
      if (offset == kAbsentChunk && bytes == kAbsentChunk) return fill(chunk);
      if (offset > std::uint64_t(size) || bytes > size - offset)
        refuse_damaged("it is truncated, or its index is corrupt");
      read_chunk(source, std::int64_t(offset), std::int64_t(bytes), chunk);
    });
  }

  void read_chunk(const ByteSource& source, std::int64_t offset, std::int64_t bytes, const ArrayBlock& chunk) const {
    // No codec makes anything so much larger.
    constexpr std::int64_t kMostOverhead = 4096;
    if (bytes == 0 || bytes > array.chunk_bytes() * 5 / 4 + kMostOverhead)
      refuse_damaged("a chunk is empty, or too large");
    const auto packed_bytes = std::make_unique_for_overwrite<std::byte[]>(bytes);
    const auto plain_bytes = std::make_unique_for_overwrite<std::byte[]>(array.chunk_bytes());
    const std::span packed(packed_bytes.get(), bytes), plain(plain_bytes.get(), array.chunk_bytes());
    source.read_rows(offset, bytes, bytes, packed);
    decompress(array.compression, array.has_checksum ? without_checksum(packed) : packed, plain);
    if (array.swap_bytes) swap_bytes(plain, array.type);
    axes.put(chunk, plain, array.strides, array.type, box, destinations);
  }
};

}  // namespace

void ZarrChunkReader::operator()(const Box& box, const Destinations& destinations) const {
  const BoxRead read{array, axes, box, destinations};
  const std::int64_t threads = std::max<std::int64_t>(kMostChunkBytes / (2 * array.chunk_bytes()), 1);
  if (threads >= tbb::this_task_arena::max_concurrency()) return read.read_all();
  tbb::task_arena(int(threads)).execute([&] { read.read_all(); });
}

}  // namespace volmatch::io
