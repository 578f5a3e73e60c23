// The reader of each format, and which one a path calls for.
#pragma once

#include "io/read/stored_volume.h"

namespace volmatch::io {

StoredVolume open_any(const std::filesystem::path& path, const std::string& wanted_series);

/// Every file that `open_any` may read.
std::vector<std::filesystem::path> files_behind(const std::filesystem::path& path);

/// `lent` must outlive the result.
StoredVolume open_lent(const LentVolume& lent);
/// Sets the pose, the unit, the time step and the meaning that the bytes of a NIfTI-1 header state.
void apply_nifti_header(std::string_view bytes, StoredVolume& stored);

StoredVolume open_nrrd(const std::filesystem::path& path);
StoredVolume open_nifti(const std::filesystem::path& path);
StoredVolume open_metaimage(const std::filesystem::path& path);
StoredVolume open_vtk_image(const std::filesystem::path& path);
StoredVolume open_vgi(const std::filesystem::path& path);
StoredVolume open_tiff_stack(const std::filesystem::path& path);
StoredVolume open_tiff_slices(const std::vector<std::filesystem::path>& files);
/// The file that holds its OME-XML, if that is another one. Otherwise empty.
std::filesystem::path companion_of_tiff(const std::filesystem::path& path);
/// A file, or a folder.
StoredVolume open_dicom(const std::filesystem::path& path, const std::string& wanted_series);

}  // namespace volmatch::io
