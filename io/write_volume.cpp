#include "io/write_volume.h"

#include <fmt/format.h>

#include "core/errors.h"
#include "io/file_names.h"
#include "io/output_file.h"
#include "io/write/headers.h"
#include "io/write/imagej_tiff.h"
#include "io/write/parallel_deflate.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kPieceBytes = 1 << 20;

enum class Format { kNrrd, kNifti, kMetaImage, kImageJ };

/// Only an image has `image_type`, and may be a TIFF.
Format format_for(const fs::path& path, const Grid& grid, const SeriesShape& shape,
                  std::optional<PixelType> image_type) {
  if (has_extension(path, {".nrrd"})) return Format::kNrrd;
  if (has_extension(path, {".mha"})) return Format::kMetaImage;
  const bool is_tiff = image_type && has_extension(path, {".tif", ".tiff"});
  if (!is_tiff && !has_extension(path, {".nii", ".nii.gz"})) {
    throw UsageError(fmt::format("{}: this is not an output format. End the name with .nrrd, .nii, .nii.gz{} or .mha.",
                                 path.string(), image_type ? ", .tif" : ""));
  }
  if (const auto obstacle = is_tiff ? imagej_obstacle(grid, *image_type) : nifti_obstacle(grid, shape)) {
    throw OutputError(fmt::format("{}: {}. Write .nrrd or .mha instead.", path.string(), *obstacle));
  }
  return is_tiff ? Format::kImageJ : Format::kNifti;
}

/// Frame after frame, with each voxel's channels together or else for one channel after another. `header` goes inside
/// the compressed stream.
void append_voxels(PendingFile& file, const OutputVoxels& voxels, bool is_interleaved, std::optional<Wrapper> wrapper,
                   std::string_view header = {}) {
  const SeriesShape& shape = voxels.shape();
  const int together = is_interleaved ? shape.channels : 1;
  const std::int64_t all = voxels.grid().voxels();
  const std::int64_t piece_voxels = divide_up(kPieceBytes, std::int64_t{together} * size_of(voxels.type()));
  const std::int64_t frame_pieces = divide_up(all, piece_voxels);
  const PieceSource source = [&](std::int64_t index, std::vector<std::byte>& scratch) -> std::span<const std::byte> {
    if (!header.empty() && index-- == 0) return std::as_bytes(std::span(header));
    const auto run = int(index / frame_pieces);
    const std::int64_t first = index % frame_pieces * piece_voxels;
    return voxels.gather({run % shape.frames, run / shape.frames, together, first, std::min(piece_voxels, all - first)},
                         scratch);
  };
  const std::int64_t pieces = int(!header.empty()) + frame_pieces * (shape.volumes() / together);
  if (wrapper) return append_deflated(file, *wrapper, pieces, source);
  file.reserve(file.size() + std::ssize(header) + voxels.bytes());
  std::vector<std::byte> scratch;
  for (std::int64_t index = 0; index < pieces; ++index) file.append(source(index, scratch));
}

void write_metaimage(PendingFile& file, const OutputVoxels& voxels, bool compress) {
  file.append(metaimage_header(voxels, compress ? std::optional(0) : std::nullopt));
  const std::int64_t header_size = file.size();
  append_voxels(file, voxels, /*is_interleaved=*/true, compress ? std::optional(Wrapper::kZlib) : std::nullopt);
  if (compress) file.overwrite_start(metaimage_header(voxels, file.size() - header_size));
}

void write_as(Format format, const fs::path& path, const OutputVoxels& voxels, const WriteOptions& options) {
  const auto gzip_if = [](bool wanted) { return wanted ? std::optional(Wrapper::kGzip) : std::nullopt; };
  PendingFile file(path);
  switch (format) {
    case Format::kNrrd:
      file.append(nrrd_header(voxels, options.compress));
      append_voxels(file, voxels, /*is_interleaved=*/true, gzip_if(options.compress));
      break;
    case Format::kNifti:
      append_voxels(file, voxels, /*is_interleaved=*/false, gzip_if(has_extension(path, {".gz"})),
                    nifti_header(voxels));
      break;
    case Format::kMetaImage:
      write_metaimage(file, voxels, options.compress);
      break;
    case Format::kImageJ:
      write_imagej_tiff(file, voxels);
      break;
  }
  file.commit();
}

}  // namespace

void check_volume_output(const fs::path& path, const Grid& grid) {
  format_for(path, grid, {}, std::nullopt);
  check_writable(path);
}

void write_volume(const fs::path& path, const Volume& volume, const WriteOptions& options) {
  write_as(format_for(path, volume.grid, {}, std::nullopt), path, OutputVoxels(volume), options);
}

void check_series_output(const fs::path& path, const Grid& grid, PixelType type, const SeriesShape& shape) {
  format_for(path, grid, shape, type);
  check_writable(path);
}

void write_series(const fs::path& path, const Series& series, const WriteOptions& options) {
  const OutputVoxels voxels(series);
  write_as(format_for(path, voxels.grid(), series.shape, voxels.type()), path, voxels, options);
}

}  // namespace volmatch::io
