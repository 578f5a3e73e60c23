#include "io/read_volume.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include "core/available_memory.h"
#include "io/file_names.h"
#include "io/read/dicom_structure.h"
#include "io/read/stored_volume.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

bool is_tiff(const fs::path& path) { return has_extension(path, {".tif", ".tiff", ".btf", ".tf8"}); }

/// The name counts too, so that a slice cut to nothing is refused and not passed over.
bool is_dicom(const fs::path& path) { return has_extension(path, {".dcm", ".ima"}) || looks_like_dicom(path); }

/// A folder's DICOM files or, with none, its TIFF files.
std::vector<fs::path> slice_files(const fs::path& folder) {
  std::vector<fs::path> dicom;
  std::vector<fs::path> tiff;
  for (const fs::path& file : files_in(folder)) {
    if (is_tiff(file)) {
      tiff.push_back(file);
    } else if (is_dicom(file)) {
      dicom.push_back(file);
    }
  }
  if (dicom.empty() && tiff.empty()) refuse("the folder holds no DICOM or TIFF slices. Give the one that does.");
  return dicom.empty() ? tiff : dicom;
}

StoredVolume open_any(const fs::path& path, const ReadOptions& options) {
  if (fs::is_directory(path)) {
    const std::vector<fs::path> files = slice_files(path);
    return is_tiff(files[0]) ? open_tiff_slices(files) : open_dicom(files, options.series);
  }
  require_file(path);
  if (has_extension(path, {".nrrd", ".nhdr"})) return open_nrrd(path);
  if (has_extension(path, {".nii", ".nii.gz"})) return open_nifti(path);
  if (has_extension(path, {".mha", ".mhd"})) return open_metaimage(path);
  if (is_tiff(path)) return open_tiff_stack(path);
  if (has_extension(path, {".hdr", ".hdr.gz", ".img", ".img.gz"})) return open_nifti(path);
  if (is_dicom(path)) return open_dicom({path}, options.series);
  refuse("its format is not known. Give NRRD, NIfTI, MetaImage, TIFF, or a folder of DICOM or TIFF slices.");
}

void check_content(const StoredVolume& stored, Content content) {
  const int components = stored.header.components;
  if (content == Content::kEither || (content == Content::kImage && components == 1)) return;
  if (content == Content::kField && components == 1) {
    refuse("it is an image, not a displacement field. Check the order of the arguments.");
  }
  if (content == Content::kField && !stored.field_fault.empty()) refuse("{}", stored.field_fault);
  if (stored.meaning == Meaning::kColour) refuse("it has RGB colour voxels. Convert it to grey values.");
  if (content == Content::kImage) {
    if (stored.meaning == Meaning::kTimeSeries) refuse_dimensions(4);
    if (components == 3) refuse("it is a vector field, not an image. Check the order of the arguments.");
    refuse("it has {} components a voxel, and an image has one. Save one of them on its own.", components);
  }
  if (stored.meaning == Meaning::kTimeSeries) {
    refuse("it is a 4D series, not a displacement field. Save it as ITK does, with a vector in each voxel.");
  }
  if (components != 3) refuse("it has {} components a voxel, and a displacement field has three.", components);
}

void check_geometry(const Grid& grid) {
  const auto& [axes, origin] = grid.physical_from_index;
  const Double3 spacing = grid.spacing();
  if (!std::isfinite(float(length(spacing) + length(origin)))) {
    refuse("its spacing or origin is not a finite number. Correct the header.");
  }
  if (!std::isnormal(float(least(spacing)))) refuse("an axis has zero spacing. Correct the header.");
  if (std::abs(axes.determinant()) < 1e-3 * spacing.x * spacing.y * spacing.z) {
    refuse("its axes lie in one plane. Correct the directions in the header.");
  }
}

void settle_spacing(StoredVolume& stored, const ReadOptions& options) {
  Grid& grid = stored.header.grid;
  std::vector<Message>& notes = stored.header.notes;
  // A field may be coarser than the images, so their spacing is not its own.
  if (!options.spacing || options.content == Content::kField) {
    if (!stored.spacing_fault.empty())
      throw InputError(stored.spacing_fault, ". Correct the header, or give an image ", Setting::kSpacing, ".");
    if (!grid.unit.is_physical())
      notes.emplace_back("It gives no spacing, so lengths are in voxels; ", Setting::kSpacing, " sets one.");
    return;
  }
  const Double3 stated = grid.spacing();
  if (grid.unit.is_physical() && stored.spacing_fault.empty()) {
    notes.emplace_back(Setting::kSpacing, fmt::format(" replaces its spacing of {:g} x {:g} x {:g} {}.", stated.x,
                                                      stated.y, stated.z, grid.unit.name()));
  }
  grid = grid.in_unit(LengthUnit{});
  const Double3 scale = *options.spacing / grid.spacing();
  grid.physical_from_index.linear = grid.physical_from_index.linear * Mat3<double>::diagonal(scale);
}

bool has_turned_vectors(const StoredVolume& stored) {
  const Mat3<double>& turn = stored.lps_from_vector;
  return stored.header.components == 3 && stored.meaning == Meaning::kValues &&
         !(turn.x == Double3::unit(0) && turn.y == Double3::unit(1) && turn.z == Double3::unit(2));
}

StoredVolume open_checked(const fs::path& path, const ReadOptions& options) {
  StoredVolume stored = open_any(path, options);
  check_content(stored, options.content);
  check_geometry(stored.header.grid);
  settle_spacing(stored, options);
  if (has_turned_vectors(stored)) stored.header.notes.emplace_back("Its vectors were converted to LPS axes.");
  if (has_turned_vectors(stored) || options.content == Content::kField) stored.header.type = PixelType::kFloat32;
  return stored;
}

void turn_vectors(std::span<Float3> vectors, const Mat3<float>& turn) {
  tbb::parallel_for(tbb::blocked_range(vectors.begin(), vectors.end()), [&](const auto& range) {
    for (Float3& vector : range) vector = turn * vector;
  });
}

}  // namespace

VolumeHeader read_header(const fs::path& path, const ReadOptions& options) try {
  return open_checked(path, options).header;
} catch (...) {
  rethrow_naming(path);
}

Volume read_volume(const fs::path& path, const ReadOptions& options) try {
  const StoredVolume stored = open_checked(path, options);
  const VolumeHeader& header = stored.header;
  require_host_memory(header.grid.voxels() * header.components * size_of(header.type), "reading " + path.string());
  Volume volume(header.grid, header.type, header.components);
  stored.decode(volume);
  if (has_turned_vectors(stored)) turn_vectors(volume.as<Float3>(), stored.lps_from_vector.as<float>());
  return volume;
} catch (...) {
  rethrow_naming(path);
}

std::vector<fs::path> files_of(const fs::path& path) try {
  if (fs::is_directory(path)) return slice_files(path);
  std::vector<fs::path> files = open_any(path, {}).data_files;
  std::erase(files, path);
  files.insert(files.begin(), path);
  return files;
} catch (...) {
  rethrow_naming(path);
}

}  // namespace volmatch::io
