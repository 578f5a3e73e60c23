// What folders of TIFF and of DICOM slices have in common.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace volmatch::io {

/// Without the folders that all of them share.
std::vector<std::string> short_names(const std::vector<std::filesystem::path>& files);

/// Calls `action` with each index on all cores. The refusal of the first file that fails is passed on with its name.
void for_each_slice_file(const std::vector<std::filesystem::path>& files,
                         const std::function<void(std::size_t)>& action);

/// Refuses numbered names, in natural order, among which one is missing or does not belong.
void require_unbroken_numbering(const std::vector<std::filesystem::path>& files);

}  // namespace volmatch::io
