// OME-Zarr 0.4 has a file for each chunk, in Zarr 2. OME-Zarr 0.5 is Zarr 3, whose shards hold many.
#include <blosc.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/geometry/tiling.h"
#include "io/unit_names.h"
#include "io/write/pending_file.h"
#include "io/zarr/array.h"
#include "io/zarr/zarr.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr int kChunkSide = 64;
/// In chunks. A shard is also what one thread writes at a time.
constexpr Int3 kShardChunks{4, 4, 2};
/// Higher levels take much longer, and gain little on noisy values.
constexpr int kBloscLevel = 1;
constexpr const char* kLevelFolder = "0";

class ImageWriter {
 public:
  ImageWriter(const OutputVoxels& voxels, const WriteOptions& options)
      : voxels_(voxels),
        compress_(options.compress),
        is_sharded_(options.zarr_version == ZarrVersion::k05),
        size_(voxels.grid().size),
        chunk_(lesser(size_, Int3::all(kChunkSide))),
        shard_(lesser(kShardChunks, (size_ + chunk_ - 1) / chunk_) * chunk_),
        array_(parse_zarr_array(kLevelFolder, array_metadata())) {}

  void write(const PendingFolder& store) const {
    const std::vector<Box> shards = split_into_tiles(size_, is_sharded_ ? shard_ : Int3{shard_.x, chunk_.y, chunk_.z});
    const SeriesShape& shape = voxels_.shape();
    tbb::parallel_for(std::int64_t{0}, std::ssize(shards) * shape.volumes(), [&](std::int64_t number) {
      const int volume = int(number % shape.volumes());
      write_shard(store, shards[number / shape.volumes()], volume / shape.channels, volume % shape.channels);
    });
    const auto put = [&](const fs::path& name, const json& metadata) {
      PendingFile file = store.create(name);
      file.append(metadata.dump(2) + "\n");
      file.commit();
    };
    put(fs::path(kLevelFolder) / (is_sharded_ ? "zarr.json" : ".zarray"), array_metadata());
    if (is_sharded_)
      return put("zarr.json", {{"zarr_format", 3}, {"node_type", "group"}, {"attributes", attributes()}});
    put(".zattrs", attributes());
    put(".zgroup", {{"zarr_format", 2}});
  }

 private:
  /// In the array's order: t, c, z, y, x, of which the first two are there only if they have several.
  template <class T>
  std::vector<T> along_axes(T frame, T channel, const Vec3<T>& space) const {
    std::vector<T> values;
    if (voxels_.shape().frames > 1) values.push_back(frame);
    if (voxels_.shape().channels > 1) values.push_back(channel);
    for (int axis = 3; axis-- > 0;) values.push_back(space[axis]);
    return values;
  }
  ArrayIndex index_along_axes(int frame, int channel, Int3 space) const {
    return along_axes<std::int64_t>(frame, channel, space.as<std::int64_t>());
  }
  std::vector<std::string> axis_letters() const {
    std::vector<std::string> letters;
    for (const char letter : along_axes('t', 'c', {'x', 'y', 'z'})) letters.emplace_back(1, letter);
    return letters;
  }

  json attributes() const {
    const OmeUnit unit = ome_unit(voxels_.grid().unit);
    const Grid grid = voxels_.grid().in_unit(unit.unit);
    const double seconds = voxels_.shape().frame_seconds;
    json axes;
    for (const std::string& name : axis_letters()) {
      json& axis = axes.emplace_back(json{{"name", name},
                                          {"type", name == "t"   ? "time"
                                                   : name == "c" ? "channel"
                                                                 : "space"}});
      if (name == "t" && seconds > 0) axis["unit"] = "second";
      if (axis["type"] == "space" && grid.unit.is_physical()) axis["unit"] = unit.name;
    }
    const json placement = json::array(
        {{{"type", "scale"}, {"scale", along_axes(seconds > 0 ? seconds : 1, 1.0, grid.spacing())}},
         {{"type", "translation"}, {"translation", along_axes(0.0, 0.0, grid.physical_from_index.offset)}}});
    json image{{"name", voxels_.name()},
               {"axes", axes},
               {"datasets", json::array({{{"path", kLevelFolder}, {"coordinateTransformations", placement}}})}};
    json all{{kZarrOwnAttributes, {{"quantity", voxels_.name()}}}};
    if (!voxels_.channel_names().empty()) all[kZarrOwnAttributes]["channels"] = voxels_.channel_names();
    (is_sharded_ ? all["ome"]["version"] : image["version"]) = is_sharded_ ? "0.5" : "0.4";
    (is_sharded_ ? all["ome"] : all)["multiscales"] = json::array({image});
    return all;
  }

  json array_metadata() const {
    const PixelType type = voxels_.type();
    json metadata{{"shape", index_along_axes(voxels_.shape().frames, voxels_.shape().channels, size_)},
                  {"fill_value", 0}};
    json blosc{{"cname", "zstd"}, {"clevel", kBloscLevel}, {"blocksize", 0}};
    if (!is_sharded_) {
      blosc.update({{"id", "blosc"}, {"shuffle", BLOSC_SHUFFLE}});
      metadata.update(
          {{"zarr_format", 2},
           {"chunks", index_along_axes(1, 1, chunk_)},
           {"dtype", fmt::format("{}{}{}", size_of(type) == 1 ? '|' : '<', name_of(type)[0], size_of(type))},
           {"compressor", compress_ ? blosc : json()},
           {"filters", nullptr},
           {"order", "C"},
           {"dimension_separator", "/"}});
      return metadata;
    }
    const auto extension = [](const char* name, const json& settings) {
      return json{{"name", name}, {"configuration", settings}};
    };
    const json bytes = extension("bytes", {{"endian", "little"}});
    json codecs = json::array({bytes});
    blosc.update({{"shuffle", "shuffle"}, {"typesize", size_of(type)}});
    if (compress_) codecs.push_back(extension("blosc", blosc));
    const json sharding{{"chunk_shape", index_along_axes(1, 1, chunk_)},
                        {"codecs", codecs},
                        {"index_codecs", json::array({bytes, {{"name", "crc32c"}}})},
                        {"index_location", "end"}};
    metadata.update({{"zarr_format", 3},
                     {"node_type", "array"},
                     {"data_type", name_of(type)},
                     {"chunk_grid", extension("regular", {{"chunk_shape", index_along_axes(1, 1, shard_)}})},
                     {"chunk_key_encoding", extension("default", {{"separator", "/"}})},
                     {"codecs", json::array({extension("sharding_indexed", sharding)})},
                     {"dimension_names", axis_letters()}});
    return metadata;
  }

  /// The chunks of one row along x, one after another, with zeros beyond the volume.
  std::vector<std::byte> gather_chunks(const Box& row, int frame, int channel) const {
    const std::int64_t value_bytes = size_of(voxels_.type()), line_bytes = chunk_.x * value_bytes;
    std::vector<std::byte> chunks(divide_up(row.size.x, chunk_.x) * array_.chunk_bytes()), scratch;
    for (Int3 at; at.z < row.size.z; ++at.z) {
      for (at.y = 0; at.y < row.size.y; ++at.y) {
        const std::span<const std::byte> line =
            voxels_.gather({frame, channel, 1, offset_of(row.first + at, size_), row.size.x}, scratch);
        for (std::int64_t first = 0; first < std::ssize(line); first += line_bytes) {
          std::copy_n(&line[first], std::min(line_bytes, std::ssize(line) - first),
                      &chunks[first / line_bytes * array_.chunk_bytes() + offset_of(at, chunk_) * value_bytes]);
        }
      }
    }
    return chunks;
  }

  std::span<const std::byte> packed(std::span<const std::byte> chunk, std::vector<std::byte>& scratch) const {
    if (!compress_) return chunk;
    scratch.resize(chunk.size() + BLOSC_MAX_OVERHEAD);
    const int bytes = blosc_compress_ctx(kBloscLevel, BLOSC_SHUFFLE, size_of(voxels_.type()), chunk.size(),
                                         chunk.data(), scratch.data(), scratch.size(), "zstd", 0, 1);
    if (bytes <= 0)
      throw OutputError("Blosc cannot compress with Zstandard. Write without ", Setting::kCompression, ".");
    return std::span(scratch).first(bytes);
  }

  /// Calls `take(first voxel, bytes)` for each chunk of the box.
  void for_each_packed_chunk(const Box& box, int frame, int channel, const auto& take) const {
    std::vector<std::byte> scratch;
    for (Box row : split_into_tiles(box.size, {box.size.x, chunk_.y, chunk_.z})) {
      row.first += box.first;
      const std::vector<std::byte> chunks = gather_chunks(row, frame, channel);
      for (int index = 0; index * chunk_.x < row.size.x; ++index) {
        take(row.first + Int3{index * chunk_.x, 0, 0},
             packed(std::span(chunks).subspan(index * array_.chunk_bytes(), array_.chunk_bytes()), scratch));
      }
    }
  }

  /// Without shards, each of the box's chunks gets a file.
  void write_shard(const PendingFolder& store, const Box& box, int frame, int channel) const {
    const auto create = [&](Int3 first) {
      return store.create(array_.file_of({index_along_axes(frame, channel, first), {}}));
    };
    if (!is_sharded_) {
      return for_each_packed_chunk(box, frame, channel, [&](Int3 first, std::span<const std::byte> bytes) {
        PendingFile file = create(first);
        file.append(bytes);
        file.commit();
      });
    }
    PendingFile file = create(box.first);
    std::vector<std::array<std::uint64_t, 2>> index(count(shard_ / chunk_), {kAbsentChunk, kAbsentChunk});
    for_each_packed_chunk(box, frame, channel, [&](Int3 first, std::span<const std::byte> bytes) {
      index[offset_of((first - box.first) / chunk_, shard_ / chunk_)] = {std::uint64_t(file.size()), bytes.size()};
      file.append(bytes);
    });
    const std::array checksum{zarr_checksum(std::as_bytes(std::span(index)))};
    file.append(std::as_bytes(std::span(index)));
    file.append(std::as_bytes(std::span(checksum)));
    file.commit();
  }

  const OutputVoxels& voxels_;
  bool compress_, is_sharded_;
  Int3 size_, chunk_, shard_;
  ZarrArray array_;
};

/// Replacing a store removes all that it holds, and that may be the labels, the other levels or the images of a study.
void require_replaceable(const fs::path& folder) {
  std::error_code error;
  if (!fs::exists(folder, error)) return;
  const auto is_of_one_image = [&](const fs::directory_entry& entry) {
    const std::string name = entry.path().filename();
    if (name != kLevelFolder) return name == "zarr.json" || name == ".zgroup" || name == ".zattrs";
    return fs::exists(entry.path() / ".zarray", error) ||
           (fs::exists(entry.path() / "zarr.json", error) && fs::exists(entry.path() / "c", error));
  };
  const fs::directory_iterator entries(folder, error);
  if (!error && std::all_of(fs::begin(entries), fs::end(entries), is_of_one_image)) return;
  throw OutputError(
      folder.string(),
      ": it is there already, and is more than an image of one level. Remove it, or choose another name.");
}

}  // namespace

std::optional<std::string> zarr_obstacle(const Grid& grid) {
  if (grid.largest_offset({Mat3<double>::diagonal(grid.spacing()), grid.physical_from_index.offset}) <= 0.01)
    return std::nullopt;
  return "OME-Zarr cannot hold a grid that is turned, flipped or sheared";
}

void check_zarr_output(const fs::path& folder) {
  require_replaceable(folder);
  const PendingFolder trial(folder);
}

void write_zarr(const fs::path& folder, const OutputVoxels& voxels, const WriteOptions& options) {
  require_replaceable(folder);
  PendingFolder store(folder);
  ImageWriter(voxels, options).write(store);
  store.commit();
}

}  // namespace volmatch::io
