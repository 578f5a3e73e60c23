#include "io/read/hdf5/values.h"

#include <sys/resource.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "io/read/hdf5/child_process.h"
#include "io/read/hdf5/handle.h"

namespace volmatch::io {
namespace {

/// What a child reads at a time, unless one chunk is larger.
constexpr std::int64_t kTileBytes = 4 << 20;
/// The library takes some kilobytes for each chunk that one call touches.
constexpr std::int64_t kMostChunksInTile = 1024;
/// Starting a child takes as long as reading a few megabytes.
constexpr std::int64_t kLeastBytesPerChild = 16 << 20;
/// For the tiles and chunks of all children together.
constexpr std::int64_t kMostWorkingBytes = 512 << 20;

/// The library keeps each source of a virtual data set open, with its caches.
constexpr std::int64_t kSourceBytes = 2 << 20;

/// The library takes a source that it cannot open for one that is empty.
void allow_open_files(std::int64_t sources) {
  constexpr std::int64_t kOtherFiles = 128;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  if (sources == 0 || (setrlimit(RLIMIT_NOFILE, &limit) == 0 && rlim_t(sources + kOtherFiles) < limit.rlim_max)) return;
  refuse("its {} sources are more than may be open at once. Raise the limit with 'ulimit -n'.", sources);
}

/// Whole chunks, so that none is unpacked twice.
ArrayIndex tile_size(const ArrayIndex& sizes, const ArrayIndex& chunk, PixelType type) {
  const bool has_chunks = chunk.size() == sizes.size();
  ArrayIndex tile = has_chunks ? chunk : ArrayIndex(sizes.size(), 1);
  std::int64_t room = std::max<std::int64_t>(kTileBytes / size_of(type) / product_of(tile), 1);
  if (has_chunks) room = std::min(room, kMostChunksInTile);
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    const std::int64_t factor = std::min(room, divide_up(sizes[axis], tile[axis]));
    tile[axis] = std::min(tile[axis] * factor, sizes[axis]);
    room /= factor;
  }
  return tile;
}

}  // namespace

void Hdf5Values::operator()(const Box& box, const Destinations& destinations) const {
  const ArrayBlock part = axes.part_of(box);
  const ArrayIndex tile = tile_size(axes.sizes(), chunk, type);
  const BlockRange tiles(part, tile);
  // A chunk is held packed, and unpacked in a buffer that the library grows by doubling.
  const std::int64_t working_bytes =
      (2 * product_of(tile) + 4 * product_of(chunk)) * size_of(type) + sources * kSourceBytes;
  const std::int64_t children = std::max<std::int64_t>(
      1, std::min({std::int64_t{tbb::this_task_arena::max_concurrency()}, tiles.count(),
                   product_of(part.size) * size_of(type) / kLeastBytesPerChild, kMostWorkingBytes / working_bytes}));

  tbb::parallel_for(std::int64_t{0}, children, [&](std::int64_t share) {
    const auto for_each_tile = [&](const auto& visit) {
      std::vector<std::byte> values;
      for (std::int64_t number = share; number < tiles.count(); number += children) {
        const ArrayBlock block = overlap_of(tiles[number], part);
        if (!axes.is_wanted(block, destinations)) continue;
        values.resize(product_of(block.size) * size_of(type));
        visit(block, std::span(values));
      }
    };
    const ChildProcess child([&](const Parent& parent) {
      allow_open_files(sources);
      parent.allow_walk_through(address.file);
      const Hdf5Handle file = open_hdf5(address.file), set(try_data_set(file, address.data_set));
      if (sizes_of(set) != axes.sizes()) refuse_damaged("it changed while it was read");
      parent.allow(working_bytes);
      for_each_tile([&](const ArrayBlock& block, std::span<std::byte> values) {
        read_block(set, block, hdf5_type_of(type), values.data());
        parent.bytes(values);
        parent.allow(working_bytes);
      });
    });
    for_each_tile([&](const ArrayBlock& block, std::span<std::byte> values) {
      child.bytes(values);
      axes.put(block, values, packed_strides(block.size), type, box, destinations);
    });
  });
}

}  // namespace volmatch::io
