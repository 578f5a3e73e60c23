// Finds the DICOM files of a folder. A DICOMDIR is not needed, and is often out of date.
#pragma once

#include <filesystem>
#include <vector>

namespace volmatch::io {

/// By content, since slices often have no extension, or by name, so that one cut to nothing is not passed over.
bool is_dicom(const std::filesystem::path& file);

std::vector<std::filesystem::path> dicom_files_in(const std::filesystem::path& folder);

/// Those of its subfolders too.
std::vector<std::filesystem::path> dicom_files_under(const std::filesystem::path& folder);

}  // namespace volmatch::io
