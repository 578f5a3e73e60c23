// Which files of an export make the volume that is meant.
#pragma once

#include "core/message.h"
#include "io/read/dicom/file.h"

namespace volmatch::io {

using DicomSeries = std::vector<DicomFile>;

std::vector<std::filesystem::path> paths_of(const DicomSeries& series);

/// Of a file or a folder, and without its localizers. `wanted` is a number, a description, a UID or empty.
DicomSeries find_dicom_series(const std::filesystem::path& path, const std::string& wanted,
                              std::vector<Message>& notes);

}  // namespace volmatch::io
