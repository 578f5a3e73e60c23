#include "io/write/imagej_tiff.h"

#include <fmt/format.h>

#include <cstring>

namespace volmatch::io {
namespace {

std::string description_of(const OutputVoxels& voxels) {
  const Grid& grid = voxels.grid();
  const SeriesShape& shape = voxels.shape();
  std::string text =
      fmt::format("ImageJ=1.11a\nimages={}\nchannels={}\nslices={}\nframes={}\n",
                  std::int64_t{grid.size.z} * shape.volumes(), shape.channels, grid.size.z, shape.frames);
  if (shape.volumes() > 1) text += "hyperstack=true\nmode=grayscale\n";
  text += fmt::format("unit={}\nspacing={}\n", grid.unit.is_physical() ? grid.unit.name() : "pixel", grid.spacing().z);
  if (shape.frames > 1 && shape.frame_seconds > 0) text += fmt::format("finterval={}\n", shape.frame_seconds);
  if (voxels.type() == PixelType::kInt16) text += "cf=0\nc0=-32768.0\nc1=1.0\nvunit=Gray Value\n";
  return text;
}

/// ImageJ holds signed numbers with 32768 added.
std::span<const std::byte> shifted(std::span<const std::byte> page, std::vector<std::uint16_t>& scratch) {
  scratch.resize(page.size() / 2);
  std::memcpy(scratch.data(), page.data(), page.size());
  for (std::uint16_t& number : scratch) number ^= 0x8000;
  return std::as_bytes(std::span(scratch));
}

}  // namespace

PlainFrame imagej_frame(const OutputVoxels& voxels) {
  return tiff_frame(voxels, {.description = description_of(voxels), .is_for_imagej = true});
}

void write_imagej_tiff(PendingFile& file, const OutputVoxels& voxels) {
  const PlainFrame around = imagej_frame(voxels);
  file.append(around.before);
  file.reserve(file.size() + voxels.bytes());
  const Int3 size = voxels.grid().size;
  const std::int64_t pixels = std::int64_t{size.x} * size.y;
  std::vector<std::byte> gathered;
  std::vector<std::uint16_t> unsigned_numbers;
  for (int frame = 0; frame < voxels.shape().frames; ++frame) {
    for (int z = 0; z < size.z; ++z) {
      for (int channel = 0; channel < voxels.shape().channels; ++channel) {
        const std::span<const std::byte> page = voxels.gather({frame, channel, 1, z * pixels, pixels}, gathered);
        file.append(voxels.type() == PixelType::kInt16 ? shifted(page, unsigned_numbers) : page);
      }
    }
  }
  file.append(around.after);
}

std::optional<std::string> imagej_obstacle(const Grid& grid, PixelType type) {
  using enum PixelType;
  if (type != kUint8 && type != kUint16 && type != kInt16 && type != kFloat32) {
    return fmt::format("ImageJ has no {} voxels", name_of(type));
  }
  if (least(grid.spacing()) <= 1e-6 || greatest(grid.spacing()) >= 1e3) return "ImageJ's TIFF cannot hold this spacing";
  return tiff_obstacle(grid, type);
}

}  // namespace volmatch::io
