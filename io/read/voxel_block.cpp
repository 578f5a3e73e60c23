#include "io/read/voxel_block.h"

#include <fmt/printf.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cstring>

#include "io/read/byte_source.h"

namespace volmatch::io {
namespace {

constexpr std::int64_t kPieceValues = 1 << 18;

void swap_bytes(std::span<std::byte> bytes, PixelType type) {
  visit_type(type, [&](auto zero) {
    for (auto at = bytes.begin(); at != bytes.end(); at += sizeof(zero)) std::reverse(at, at + sizeof(zero));
  });
}

void decode_part(const VoxelBlock& block, std::int64_t part, Volume& volume) {
  ByteSource source(block.parts[part].file, block.parts[part].offset, block.deflated);
  source.skip(block.inflated_offset);
  const auto read = [&](std::span<std::byte> target) {
    source.read(target);
    if (block.swap_bytes) swap_bytes(target, block.type);
  };
  const std::int64_t voxels = volume.grid.voxels();
  const std::int64_t share = voxels * volume.components / std::ssize(block.parts);
  const std::int64_t value_size = size_of(block.type);
  const bool planar = !block.planes.empty();
  if (block.type == volume.type && block.rescale == Rescale{} && !planar) {
    read(volume.as<std::byte>().subspan(part * share * value_size, share * value_size));
  } else {
    std::vector<std::byte> piece;
    const std::int64_t end = (part + 1) * share;
    for (std::int64_t at = part * share; at < end; at += std::ssize(piece) / value_size) {
      piece.resize(std::min({kPieceValues, end - at, voxels - at % voxels}) * value_size);
      read(piece);
      const std::int64_t first = planar ? at % voxels * volume.components + block.planes[at / voxels] : at;
      convert_values(piece, block.type, block.rescale, volume, first, planar ? volume.components : 1);
    }
  }
  source.verify();
}

}  // namespace

void convert_values(std::span<const std::byte> stored, PixelType type, Rescale rescale, Volume& volume,
                    std::int64_t first, int stride) {
  visit_type(type, [&](auto value) {
    const auto write_as = [&]<class Target>(auto&& convert, Target) {
      Target* target = volume.as<Target>().data() + first;
      for (std::size_t at = 0; at < stored.size() / sizeof(value); ++at) {
        std::memcpy(&value, stored.data() + at * sizeof(value), sizeof(value));
        target[at * stride] = Target(convert(value));
      }
    };
    if (type == volume.type && rescale == Rescale{}) return write_as(std::identity{}, value);
    const auto rescaled = [rescale](auto number) { return double(number) * rescale.slope + rescale.intercept; };
    visit_type(volume.type, [&](auto zero) { write_as(rescaled, zero); });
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
  const std::int64_t values = header.grid.voxels() * header.components;
  if (block.parts.empty() || values % std::ssize(block.parts) != 0) {
    refuse("its {} data files do not match its size. Correct the header.", block.parts.size());
  }
  const std::int64_t bytes = values / std::ssize(block.parts) * size_of(block.type);
  for (auto& [file, offset] : block.parts) {
    require_data_file(file);
    const auto file_size = std::int64_t(std::filesystem::file_size(file));
    if (offset == VoxelBlock::kAtEnd) offset = block.deflated ? 0 : std::max<std::int64_t>(file_size - bytes, 0);
    const std::int64_t held = std::max<std::int64_t>(file_size - offset, 0);
    require_capacity(bytes, block.deflated ? held * kMaxDeflateRatio - block.inflated_offset : held);
    if (!block.deflated && block.parts.size() == 1 && held - bytes >= bytes / header.grid.size.z) {
      header.notes.push_back(
          fmt::format("The last {} bytes lie beyond the size in its header and were not read.", held - bytes));
    }
    stored.data_files.push_back(file);
  }
  header.type = block.rescale == Rescale{} || !is_integer(block.type) ? block.type : PixelType::kFloat32;
  stored.decode = [block = std::move(block)](Volume& volume) {
    tbb::parallel_for(std::int64_t{0}, std::ssize(block.parts),
                      [&](std::int64_t part) { decode_part(block, part, volume); });
  };
}

}  // namespace volmatch::io
