#include "io/read/formats.h"

#include <algorithm>

#include "io/file_names.h"
#include "io/read/dicom/search.h"
#include "io/read/hdf5/volume.h"
#include "io/read/unsupported.h"
#include "io/zarr/zarr.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

bool is_zarr(const fs::path& path) {
  return fs::is_directory(path) && (has_zarr_extension(path) || has_zarr_metadata(path));
}

/// The folder itself, or the one that a DICOMDIR indexes.
std::optional<fs::path> folder_meant_by(const fs::path& path) {
  if (fs::is_directory(path)) return path;
  if (lower_case(path.filename().string()) != "dicomdir" || !fs::exists(path)) return std::nullopt;
  return fs::absolute(path).parent_path();
}

/// None if DICOM files lie beside them.
std::vector<fs::path> tiff_slices_in(const fs::path& folder) {
  std::vector<fs::path> files = files_in(folder);
  std::erase_if(files, std::not_fn(has_tiff_extension));
  return files.empty() || dicom_files_in(folder).empty() ? files : std::vector<fs::path>();
}

/// The file itself, or the one beside raw data.
std::optional<fs::path> vgi_header_of(const fs::path& path) {
  if (has_extension(path, {".vgi"})) return path;
  for (const char* extension : {".vgi", ".VGI"}) {
    fs::path header = fs::path(path).replace_extension(extension);
    if (has_extension(path, {".vol", ".raw", ".dat"}) && fs::exists(header)) return header;
  }
  return std::nullopt;
}

}  // namespace

StoredVolume open_any(const fs::path& path, const std::string& wanted_series) {
  if (is_zarr(path)) return open_zarr(without_final_slash(path));
  if (const std::optional<fs::path> folder = folder_meant_by(path)) {
    const std::vector<fs::path> slices = tiff_slices_in(*folder);
    return slices.empty() ? open_dicom(*folder, wanted_series) : open_tiff_slices(slices);
  }
  if (const std::optional<Hdf5Address> address = hdf5_address(path)) return open_hdf5_volume(*address);
  require_file(path);
  if (has_extension(path, {".nrrd", ".nhdr"})) return open_nrrd(path);
  if (has_extension(path, {".nii", ".nii.gz"})) return open_nifti(path);
  if (has_extension(path, {".mha", ".mhd"})) return open_metaimage(path);
  if (has_extension(path, {".vti"})) return open_vtk_image(path);
  if (has_tiff_extension(path)) return open_tiff_stack(path);
  if (has_extension(path, {".hdr", ".hdr.gz", ".img", ".img.gz"})) return open_nifti(path);
  if (const std::optional<fs::path> header = vgi_header_of(path)) {
    StoredVolume stored = open_vgi(*header);
    if (std::ranges::count(stored.data_files, path) > 0) return stored;
  }
  if (is_dicom(path)) return open_dicom(path, wanted_series);
  refuse_unknown(path);
}

std::vector<fs::path> files_behind(const fs::path& path) {
  if (is_zarr(path)) return open_zarr(without_final_slash(path)).data_files;
  if (const std::optional<fs::path> folder = folder_meant_by(path)) {
    std::vector<fs::path> slices = tiff_slices_in(*folder);
    if (slices.empty()) return dicom_files_under(*folder);
    if (const fs::path companion = companion_of_tiff(slices[0]); !companion.empty()) slices.push_back(companion);
    return slices;
  }
  std::vector<fs::path> files = open_any(path, "").data_files;
  if (hdf5_address(path)) return files;
  std::erase(files, path);
  files.insert(files.begin(), path);
  return files;
}

}  // namespace volmatch::io
