#include "io/read/voxel_block.h"

#include <fmt/printf.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>

#include <algorithm>

#include "io/read/byte_source.h"

namespace volmatch::io {
namespace {

constexpr std::int64_t kPieceValues = 1 << 18;

Destination destination_of(const VoxelBlock& block, const SeriesShape& shape, const Destinations& destinations,
                           std::int64_t run, int place) {
  const int index = int(run * block.interleaved + place);
  const int frame = block.frames_vary_first ? index % shape.frames : index / shape.channels;
  const int channel = block.frames_vary_first ? index / shape.frames : index % shape.channels;
  return destinations(frame, block.channel_order.empty() ? channel : block.channel_order[channel]);
}

/// Counts voxels through all runs.
struct Decoder {
  const VoxelBlock& block;
  const VolumeHeader& header;
  const Destinations& destinations;
  std::int64_t voxels = header.grid.voxels();
  std::int64_t voxel_bytes = std::int64_t{block.interleaved} * size_of(block.type);
  std::int64_t total = voxels * (header.series.volumes() / block.interleaved);
  std::int64_t share = total / std::ssize(block.parts);

  void decode() const {
    // Plain runs are read side by side.
    const std::int64_t step = !block.deflated && share % voxels == 0 ? voxels : share;
    tbb::parallel_for(std::int64_t{0}, total, step, [&](std::int64_t begin) { decode_stretch(begin, begin + step); });
  }

  /// Needs plain parts of whole slices.
  void decode(const Box& box) const {
    const Int3 size = header.grid.size;
    const std::int64_t slice_voxels = std::int64_t{box.size.x} * box.size.y;
    for (std::int64_t run = 0; run < total / voxels; ++run) {
      if (!is_wanted(run)) continue;
      Volume* const as_stored = volume_as_stored(run);
      tbb::parallel_for(0, box.size.z, [&](int z) {
        const std::int64_t first = run * voxels + offset_of(box.first + Int3{0, 0, z}, size);
        const auto& [file, offset] = block.parts[first / share];
        const std::size_t bytes = slice_voxels * voxel_bytes;
        std::vector<std::byte> apart(as_stored ? 0 : bytes);
        const std::span stored = as_stored ? as_stored->as<std::byte>().subspan(z * bytes, bytes) : std::span(apart);
        ByteSource(file, offset, false)
            .read_rows(first % share * voxel_bytes, box.size.x * voxel_bytes, size.x * voxel_bytes, stored);
        if (block.swap_bytes) swap_bytes(stored, block.type);
        if (!as_stored) block.deliver(stored, run, z * slice_voxels, header.series, destinations);
      });
    }
  }

  bool is_wanted(std::int64_t run) const {
    for (int place = 0; place < block.interleaved; ++place) {
      if (destination_of(block, header.series, destinations, run, place)) return true;
    }
    return false;
  }

  void decode_stretch(std::int64_t begin, std::int64_t end) const {
    const auto& [file, offset] = block.parts[begin / share];
    ByteSource source(file, offset, block.deflated);
    source.skip(block.inflated_offset + begin % share * voxel_bytes);
    for (std::int64_t at = begin, count = 0; at < end; at += count) {
      count = std::min(end - at, voxels - at % voxels);
      decode_within_run(source, at / voxels, at % voxels, count);
    }
    source.verify();
  }

  /// The volume that takes a run's bytes as they are, or null.
  Volume* volume_as_stored(std::int64_t run) const {
    Volume* const volume = destination_of(block, header.series, destinations, run, 0).volume;
    bool is_as_stored =
        volume && volume->type == block.type && volume->components == block.interleaved && block.values == ValueMap{};
    for (int place = 0; place < block.interleaved; ++place) {
      const Destination destination = destination_of(block, header.series, destinations, run, place);
      is_as_stored = is_as_stored && destination == Destination{volume, place};
    }
    return is_as_stored ? volume : nullptr;
  }

  void decode_within_run(ByteSource& source, std::int64_t run, std::int64_t first, std::int64_t count) const {
    const auto read = [&](std::span<std::byte> target) {
      source.read(target);
      if (block.swap_bytes) swap_bytes(target, block.type);
    };
    if (!is_wanted(run)) return source.skip(count * voxel_bytes);
    if (Volume* const volume = volume_as_stored(run))
      return read(volume->as<std::byte>().subspan(first * voxel_bytes, count * voxel_bytes));
    const std::int64_t piece_voxels = divide_up(kPieceValues, std::int64_t{block.interleaved});
    // One thread inflates, while others spread its values and take the page faults.
    constexpr std::size_t kPiecesAtOnce = 4;
    struct Piece {
      std::int64_t first = 0;
      std::vector<std::byte> bytes;
    };
    const std::int64_t end = first + count;
    const auto read_next = [&](tbb::flow_control& control) {
      if (first == end) return control.stop(), Piece{};
      const std::int64_t next = std::min(first + piece_voxels, end);
      Piece piece{first, std::vector<std::byte>((next - first) * voxel_bytes)};
      read(piece.bytes);
      first = next;
      return piece;
    };
    const auto deliver = [&](const Piece& piece) {
      block.deliver(piece.bytes, run, piece.first, header.series, destinations);
    };
    tbb::parallel_pipeline(kPiecesAtOnce, tbb::make_filter<void, Piece>(tbb::filter_mode::serial_in_order, read_next) &
                                              tbb::make_filter<Piece, void>(tbb::filter_mode::parallel, deliver));
  }
};

}  // namespace

void VoxelBlock::deliver(std::span<const std::byte> stored, std::int64_t run, std::int64_t first_voxel,
                         const SeriesShape& shape, const Destinations& destinations) const {
  for (int place = 0; place < interleaved; ++place) {
    if (const Destination destination = destination_of(*this, shape, destinations, run, place)) {
      destination.put(stored.subspan(std::size_t(place) * size_of(type)), type, values, first_voxel, interleaved);
    }
  }
}

void swap_bytes(std::span<std::byte> bytes, PixelType type) {
  visit_type(type, [&](auto zero) {
    for (auto at = bytes.begin(); at != bytes.end(); at += sizeof(zero)) std::reverse(at, at + sizeof(zero));
  });
}

std::vector<std::string> numbered_names(const std::string& pattern, int first, int last, int step) {
  const std::size_t percent = pattern.find('%');
  const std::size_t letter = pattern.find_first_not_of("0123456789", percent + 1);
  const std::int64_t steps = step == 0 ? -1 : (std::int64_t{last} - first) / step;
  if (percent == pattern.npos || percent != pattern.rfind('%') || letter > percent + 4 || pattern[letter] != 'd' ||
      steps < 0 || steps >= kMaxAxisVoxels) {
    refuse("its data file pattern \"{}\" is invalid. Give one %d, then the first number, last and step.", pattern);
  }
  std::vector<std::string> names;
  for (std::int64_t at = 0; at <= steps; ++at) names.push_back(fmt::sprintf(pattern, first + at * step));
  return names;
}

void require_data_file(const std::filesystem::path& file) {
  if (std::filesystem::is_regular_file(file)) return;
  refuse("its data file {} is missing. Keep it beside the header, under that name.", file.string());
}

void require_capacity(std::int64_t claimed, std::int64_t capacity) {
  if (claimed <= capacity) return;
  refuse_damaged(fmt::format("it is truncated, or its header is wrong: that claims {} bytes, and the data can hold {}",
                             claimed, std::max<std::int64_t>(capacity, 0)));
}

void attach_block(StoredVolume& stored, VoxelBlock block) {
  VolumeHeader& header = stored.header;
  const std::int64_t values = header.grid.voxels() * header.series.volumes();
  if (block.parts.empty() || values / block.interleaved % std::ssize(block.parts) != 0) {
    refuse("its {} data files do not match its size. Correct the header.", block.parts.size());
  }
  const std::int64_t bytes = values / std::ssize(block.parts) * size_of(block.type);
  for (auto& [file, offset] : block.parts) {
    require_data_file(file);
    const auto file_size = std::int64_t(std::filesystem::file_size(file));
    if (offset == VoxelBlock::kAtEnd) offset = block.deflated ? 0 : std::max<std::int64_t>(file_size - bytes, 0);
    const std::int64_t held = std::max<std::int64_t>(file_size - offset, 0);
    require_capacity(bytes, block.deflated ? held * kMaxDeflateRatio - block.inflated_offset : held);
    if (!block.deflated && block.ends_file && block.parts.size() == 1 &&
        held - bytes >= bytes / header.grid.size.z / header.series.frames) {
      header.notes.emplace_back(
          fmt::format("The last {} bytes lie beyond the size in its header and were not read.", held - bytes));
    }
    stored.data_files.push_back(file);
  }
  header.type = block.values == ValueMap{} || !is_integer(block.type) ? block.type : PixelType::kFloat32;
  const std::int64_t part_voxels = values / block.interleaved / std::ssize(block.parts);
  if (!block.deflated && part_voxels % (header.grid.voxels() / header.grid.size.z) == 0) {
    stored.decode_box = [block, header](const Box& box, const Destinations& destinations) {
      Decoder{block, header, destinations}.decode(box);
    };
  }
  stored.decode = [block = std::move(block), header](const Destinations& destinations) {
    Decoder{block, header, destinations}.decode();
  };
}

}  // namespace volmatch::io
