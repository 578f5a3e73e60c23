#include "io/write_volume.h"

#include <fmt/format.h>

#include <cstring>

#include "core/errors.h"
#include "io/file_names.h"
#include "io/output_file.h"
#include "io/write/headers.h"
#include "io/write/parallel_deflate.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kPieceBytes = 1 << 20;

enum class Format { kNrrd, kNifti, kMetaImage };

Format format_for(const fs::path& path, const Grid& grid) {
  if (has_extension(path, {".nrrd"})) return Format::kNrrd;
  if (has_extension(path, {".mha"})) return Format::kMetaImage;
  if (!has_extension(path, {".nii", ".nii.gz"})) {
    throw UsageError(fmt::format("{}: this is not an output format. End the name with .nrrd, .nii, .nii.gz or .mha.",
                                 path.string()));
  }
  if (const auto obstacle = nifti_obstacle(grid)) {
    throw OutputError(fmt::format("{}: {}. Write .nrrd or .mha instead.", path.string(), *obstacle));
  }
  return Format::kNifti;
}

/// Whole voxels in their order in memory, as NRRD and MetaImage store them.
void append_voxels(PendingFile& file, const Volume& volume, std::optional<Wrapper> wrapper) {
  const std::span<const std::byte> bytes = volume.as<std::byte>();
  if (!wrapper) {
    file.reserve(file.size() + std::ssize(bytes));
    file.append(bytes);
    return;
  }
  append_deflated(file, *wrapper, divide_up(std::ssize(bytes), kPieceBytes), [&](std::int64_t index, auto&) {
    return bytes.subspan(index * kPieceBytes, std::min(kPieceBytes, std::ssize(bytes) - index * kPieceBytes));
  });
}

void write_metaimage(PendingFile& file, const Volume& volume, bool compress) {
  file.append(metaimage_header(volume, compress ? std::optional(0) : std::nullopt));
  const std::int64_t header_size = file.size();
  append_voxels(file, volume, compress ? std::optional(Wrapper::kZlib) : std::nullopt);
  if (compress) file.overwrite_start(metaimage_header(volume, file.size() - header_size));
}

/// NIfTI stores one component after another, and compresses its header too.
void write_nifti(PendingFile& file, const Volume& volume, bool compress) {
  const std::string header = nifti_header(volume);
  const std::int64_t voxels = volume.grid.voxels();
  const std::int64_t piece_voxels = kPieceBytes / size_of(volume.type);
  const std::int64_t plane_pieces = divide_up(voxels, piece_voxels);
  const PieceSource source = [&](std::int64_t index, std::vector<std::byte>& scratch) -> std::span<const std::byte> {
    if (index == 0) return std::as_bytes(std::span(header));
    const std::int64_t component = (index - 1) / plane_pieces;
    const std::int64_t first = (index - 1) % plane_pieces * piece_voxels;
    const std::int64_t count = std::min(piece_voxels, voxels - first);
    scratch.resize(count * size_of(volume.type));
    volume.visit([&, stride = volume.components, target = scratch.data()](auto values) {
      constexpr std::size_t kSize = sizeof(values[0]);
      const auto* start = &values[first * stride + component];
      for (std::int64_t at = 0; at < count; ++at) std::memcpy(target + at * kSize, start + at * stride, kSize);
    });
    return scratch;
  };
  const std::int64_t pieces = 1 + plane_pieces * volume.components;
  if (compress) return append_deflated(file, Wrapper::kGzip, pieces, source);
  file.reserve(std::int64_t(header.size() + volume.memory.size()));
  std::vector<std::byte> scratch;
  for (std::int64_t index = 0; index < pieces; ++index) file.append(source(index, scratch));
}

}  // namespace

void check_volume_output(const fs::path& path, const Grid& grid) {
  format_for(path, grid);
  check_writable(path);
}

void write_volume(const fs::path& path, const Volume& volume, const WriteOptions& options) {
  const Format format = format_for(path, volume.grid);
  PendingFile file(path);
  switch (format) {
    case Format::kNrrd:
      file.append(nrrd_header(volume, options.compress));
      append_voxels(file, volume, options.compress ? std::optional(Wrapper::kGzip) : std::nullopt);
      break;
    case Format::kNifti:
      write_nifti(file, volume, has_extension(path, {".gz"}));
      break;
    case Format::kMetaImage:
      write_metaimage(file, volume, options.compress);
      break;
  }
  file.commit();
}

}  // namespace volmatch::io
