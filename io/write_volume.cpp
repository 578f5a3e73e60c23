#include "io/write_volume.h"

#include <fmt/format.h>

#include "core/errors.h"
#include "io/file_names.h"
#include "io/output_file.h"
#include "io/transform/dicom_registration.h"
#include "io/write/box_file.h"
#include "io/write/headers.h"
#include "io/write/imagej_tiff.h"
#include "io/write/ome_tiff.h"
#include "io/write/parallel_deflate.h"
#include "io/write/pieces_in_order.h"
#include "io/write/vtk_image.h"
#include "io/zarr/zarr.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kPieceBytes = 1 << 20;

enum class Format { kNrrd, kNifti, kMetaImage, kVtkImage, kImageJ, kOmeTiff, kZarr, kDicom };

/// A field is never a TIFF, where nothing would mark it as one. DICOM is only for fields.
Format format_named(const fs::path& path, bool is_field) {
  if (has_extension(path, {".nrrd"})) return Format::kNrrd;
  if (has_extension(path, {".mha"})) return Format::kMetaImage;
  if (has_extension(path, {".vti"})) return Format::kVtkImage;
  if (has_extension(path, {".nii", ".nii.gz"})) return Format::kNifti;
  if (has_zarr_extension(path)) return Format::kZarr;
  if (is_field && has_dicom_extension(path)) return Format::kDicom;
  if (!is_field && has_extension(path, {".ome.tif", ".ome.tiff"})) return Format::kOmeTiff;
  if (!is_field && has_extension(path, {".tif", ".tiff"})) return Format::kImageJ;
  const char* purpose = is_field && has_tiff_extension(path) ? " for a field"
                        : has_dicom_extension(path)          ? " for an image"
                                                             : "";
  throw UsageError(
      fmt::format("{}: this is not an output format{}. End the name with .nrrd, .nii, .nii.gz, .vti, .zarr{} or .mha.",
                  path.string(), purpose, is_field ? "" : ", .tif"));
}

std::optional<std::string> obstacle_in(Format format, const Grid& grid, const SeriesShape& shape, PixelType type) {
  if (format == Format::kNifti) return nifti_obstacle(grid, shape);
  if (format == Format::kImageJ) return imagej_obstacle(grid, type);
  if (format == Format::kOmeTiff) return ome_tiff_obstacle(grid, type);
  if (format == Format::kZarr) return zarr_obstacle(grid);
  return format == Format::kDicom ? dicom_obstacle(grid) : std::nullopt;
}

Format format_for(const fs::path& path, const Grid& grid, const SeriesShape& shape, PixelType type, bool is_field,
                  const DicomPair& dicom = {}) {
  const Format format = format_named(path, is_field);
  if (format == Format::kDicom) require_dicom_pair(path, dicom);
  if (format == Format::kVtkImage && shape.frames > 1) {
    throw OutputError(path.string(), ": a VTK image holds one frame. Choose one with ", Setting::kFrame,
                      ", or write .nrrd or .mha instead.");
  }
  if (const auto obstacle = obstacle_in(format, grid, shape, type))
    throw OutputError(fmt::format("{}: {}. Write .nrrd or .mha instead.", path.string(), *obstacle));
  return format;
}

void check_place(Format format, const fs::path& path) {
  format == Format::kZarr ? check_zarr_output(path) : check_writable(path);
}

/// Frame after frame, with each voxel's channels together or else for one channel after another.
class Pieces {
 public:
  Pieces(const OutputVoxels& voxels, bool is_interleaved)
      : voxels_(voxels),
        together_(is_interleaved ? voxels.shape().channels : 1),
        piece_voxels_(divide_up(kPieceBytes, voxel_bytes())),
        frame_pieces_(divide_up(voxels.grid().voxels(), piece_voxels_)) {}

  std::int64_t count() const { return frame_pieces_ * (voxels_.shape().volumes() / together_); }
  /// Of all but the last of a frame.
  std::int64_t piece_bytes() const { return piece_voxels_ * voxel_bytes(); }

  std::span<const std::byte> operator()(std::int64_t index, std::vector<std::byte>& scratch) const {
    const int run = int(index / frame_pieces_), frames = voxels_.shape().frames;
    const std::int64_t first = index % frame_pieces_ * piece_voxels_, left = voxels_.grid().voxels() - first;
    return voxels_.gather({run % frames, run / frames, together_, first, std::min(piece_voxels_, left)}, scratch);
  }

 private:
  std::int64_t voxel_bytes() const { return std::int64_t{together_} * size_of(voxels_.type()); }

  const OutputVoxels& voxels_;
  int together_;
  std::int64_t piece_voxels_, frame_pieces_;
};

/// `header` goes inside the compressed stream.
void append_voxels(PendingFile& file, const OutputVoxels& voxels, bool is_interleaved, std::optional<Wrapper> wrapper,
                   std::string_view header = {}) {
  const Pieces values(voxels, is_interleaved);
  const PieceSource source = [&](std::int64_t index, std::vector<std::byte>& scratch) {
    return !header.empty() && index-- == 0 ? std::as_bytes(std::span(header)) : values(index, scratch);
  };
  const std::int64_t pieces = int(!header.empty()) + values.count();
  if (wrapper) return append_deflated(file, *wrapper, pieces, source);
  file.reserve(file.size() + std::ssize(header) + voxels.bytes());
  struct Piece {
    std::span<const std::byte> bytes;
    std::vector<std::byte> scratch;
  };
  write_pieces_in_order<Piece>(
      pieces, [&](std::int64_t index, Piece& piece) { piece.bytes = source(index, piece.scratch); },
      [&](const Piece& piece) { file.append(piece.bytes); });
}

PlainFrame plain_frame(Format format, const OutputVoxels& voxels, const WriteOptions& options) {
  if (format == Format::kNrrd) return {nrrd_header(voxels, false)};
  if (format == Format::kNifti) return {.before = nifti_header(voxels), .is_interleaved = false};
  if (format == Format::kMetaImage) return {metaimage_header(voxels, std::nullopt)};
  if (format == Format::kImageJ) return imagej_frame(voxels);
  if (format == Format::kOmeTiff) return ome_tiff_frame(voxels);
  // This only collects the values of a store.
  if (format == Format::kZarr) return {.is_interleaved = false};
  if (format == Format::kDicom) {
    const auto [before, after] = deformable_registration(voxels.grid(), options.dicom);
    return {before, after};
  }
  const VtkImageFrame frame(voxels, false);
  return {frame.before_plain_values(), frame.after_values()};
}

bool is_compressed(Format format, const fs::path& path, const WriteOptions& options) {
  if (format == Format::kNifti) return has_extension(path, {".gz"});
  return options.compress && (format == Format::kNrrd || format == Format::kMetaImage || format == Format::kVtkImage);
}

void write_compressed(PendingFile& file, Format format, const OutputVoxels& voxels) {
  if (format == Format::kNrrd) {
    file.append(nrrd_header(voxels, true));
    append_voxels(file, voxels, /*is_interleaved=*/true, Wrapper::kGzip);
  } else if (format == Format::kNifti) {
    append_voxels(file, voxels, /*is_interleaved=*/false, Wrapper::kGzip, nifti_header(voxels));
  } else if (format == Format::kMetaImage) {
    file.append(metaimage_header(voxels, 0));
    const std::int64_t header_size = file.size();
    append_voxels(file, voxels, /*is_interleaved=*/true, Wrapper::kZlib);
    file.overwrite_start(metaimage_header(voxels, file.size() - header_size));
  } else {
    const VtkImageFrame frame(voxels, true);
    const Pieces pieces(voxels, /*is_interleaved=*/true);
    file.append(frame.before_blocks(pieces.piece_bytes(), std::vector<std::int64_t>(pieces.count())));
    file.overwrite_start(frame.before_blocks(pieces.piece_bytes(), append_zlib_blocks(file, pieces.count(), pieces)));
    file.append(frame.after_values());
  }
}

void write_as(Format format, const fs::path& path, const OutputVoxels& voxels, const WriteOptions& options) {
  if (format == Format::kZarr) return write_zarr(path, voxels, options);
  PendingFile file(path);
  if (is_compressed(format, path, options)) {
    write_compressed(file, format, voxels);
  } else if (format == Format::kImageJ) {
    write_imagej_tiff(file, voxels);
  } else {
    const PlainFrame frame = plain_frame(format, voxels, options);
    append_voxels(file, voxels, frame.is_interleaved, std::nullopt, frame.before);
    file.append(frame.after);
  }
  file.commit();
}

class BoxSink final : public FileSink {
 public:
  BoxSink(const fs::path& path, const Grid& grid, int components, const WriteOptions& options)
      : path_(path),
        options_(options),
        shape_(without_voxels(grid, components)),
        voxels_(shape_, options.quantity),
        format_(format_for(path, grid, {}, shape_.type, voxels_.is_displacement(), options.dicom)),
        is_stream_(is_stream(path)),
        plain_(std::in_place, place_of_plain_file(), voxels_, plain_frame(format_, voxels_, options)) {}

  void write(const Box& box, const std::function<void(void*)>& fill) override { plain_->write(box, fill); }
  void commit() override {
    if (!is_stream_ && format_ != Format::kZarr && !is_compressed(format_, path_, options_)) return plain_->commit();
    plain_->finish();
    voxels_.load_with(std::bind_front(&BoxFile::read, &*plain_));
    write_as(format_, path_, voxels_, options_);
    plain_.reset();
  }

 private:
  fs::path place_of_plain_file() const {
    if (format_ == Format::kZarr) return final_target(without_final_slash(path_)) += ".raw";
    return is_stream_ ? fs::temp_directory_path() / "volmatch-pipe" : path_;
  }

  static Volume without_voxels(const Grid& grid, int components) {
    Volume volume;
    volume.grid = grid;
    volume.components = components;
    return volume;
  }

  fs::path path_;
  WriteOptions options_;
  Volume shape_;
  OutputVoxels voxels_;
  Format format_;
  bool is_stream_;
  std::optional<BoxFile> plain_;
};

}  // namespace

void check_volume_output(const fs::path& path, const Grid& grid, const DicomPair& dicom) {
  check_place(format_for(path, grid, {}, PixelType::kFloat32, /*is_field=*/true, dicom), path);
}

void write_volume(const fs::path& path, const Volume& volume, const WriteOptions& options) {
  const OutputVoxels voxels(volume, options.quantity);
  write_as(format_for(path, volume.grid, {}, volume.type, voxels.is_displacement(), options.dicom), path, voxels,
           options);
}

std::unique_ptr<FileSink> create_volume(const fs::path& path, const Grid& grid, int components,
                                        const WriteOptions& options) {
  return std::make_unique<BoxSink>(path, grid, components, options);
}

void check_series_output(const fs::path& path, const Grid& grid, PixelType type, const SeriesShape& shape) {
  check_place(format_for(path, grid, shape, type, /*is_field=*/false), path);
}

void write_series(const fs::path& path, const Series& series, const WriteOptions& options) {
  const OutputVoxels voxels(series);
  write_as(format_for(path, voxels.grid(), series.shape, voxels.type(), /*is_field=*/false), path, voxels, options);
}

}  // namespace volmatch::io
