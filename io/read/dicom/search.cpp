#include "io/read/dicom/search.h"

#include <unistd.h>

#include <algorithm>
#include <functional>

#include "io/file_names.h"
#include "io/read/dicom/structure.h"

namespace volmatch::io {

namespace fs = std::filesystem;

bool is_dicom(const fs::path& file) {
  return has_extension(file, {".dcm", ".ima"}) || (!has_tiff_extension(file) && looks_like_dicom(file));
}

std::vector<fs::path> dicom_files_in(const fs::path& folder) {
  std::vector<fs::path> files = files_in(folder);
  std::erase_if(files, std::not_fn(is_dicom));
  return files;
}

std::vector<fs::path> dicom_files_under(const fs::path& folder) {
  // As deep as a DICOM file set may be.
  constexpr int kMaxDepth = 8;
  std::vector<fs::path> folders{folder};
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied);
  for (; entry != fs::end(entry); ++entry) {
    if (!entry->is_directory()) continue;
    const bool is_hidden = entry->path().filename().string().starts_with('.');
    if (is_hidden || entry.depth() + 1 == kMaxDepth) entry.disable_recursion_pending();
    if (!is_hidden && access(entry->path().c_str(), R_OK) == 0) folders.push_back(entry->path());
  }
  std::ranges::sort(folders);
  std::vector<fs::path> files;
  for (const fs::path& each : folders) std::ranges::move(dicom_files_in(each), std::back_inserter(files));
  return files;
}

}  // namespace volmatch::io
