// libFuzzer's entry: whatever a file holds, reading it gives a volume, a transform or an Error.
#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "core/errors.h"
#include "io/file_names.h"
#include "io/points/point_file.h"
#include "io/read_volume.h"
#include "io/transform_file.h"

namespace volmatch {
namespace {

namespace fs = std::filesystem;

/// Each file of the folder is a mark, its name on one line, and its bytes.
void unpack_folder(std::string_view packed, const fs::path& folder) {
  constexpr std::string_view kMark = "@file ";
  fs::remove_all(folder);
  fs::create_directory(folder);
  for (std::size_t at = packed.find(kMark); at != packed.npos;) {
    const std::size_t first = at + kMark.size();
    at = packed.find(kMark, first);
    const std::string_view entry = packed.substr(first, at - first), name = entry.substr(0, entry.find('\n'));
    if (name.size() == entry.size() || name.starts_with('/') || name.find("..") != name.npos) continue;
    std::error_code ignored;
    fs::create_directories((folder / name).parent_path(), ignored);
    std::ofstream(folder / name, std::ios::binary) << entry.substr(name.size() + 1);
  }
}

void use_transform(const fs::path& path) {
  for (const io::TransformPart& part : io::read_transform(path).parts) {
    if (const auto* formula = std::get_if<Formula>(&part)) formula->backward(formula->forward({1, 2, 3}).place);
  }
}

void use_volume(const fs::path& path) {
  constexpr std::int64_t kMaxValues = 1 << 20;
  const io::ReadOptions options{.content = io::Content::kEither};
  const io::VolumeHeader header = io::read_header(path, options);
  if (header.grid.voxels() * header.components > kMaxValues) return;
  io::read_volume(path, options);
  io::read_series(path, {.channel = header.series.channels - 1});
  HostMemory buffer;
  const Int3 half = header.grid.size / 2;
  io::open_volume(path, {.frame = 0, .channel = 0})->read({half, header.grid.size - half}, buffer);
}

}  // namespace
}  // namespace volmatch

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace volmatch;
  // Its extension picks the reader.
  static const std::filesystem::path path = std::getenv("FUZZ_FILE");
  if (io::has_extension(path, {".zarr", ".tifs"})) {
    unpack_folder({data, size}, path);
  } else {
    std::ofstream(path, std::ios::binary).write(data, std::streamsize(size));
  }
  try {
    if (io::has_extension(path, {".tfm", ".mat", ".toml", ".reg", ".itk"})) use_transform(path);
    if (io::has_extension(path, {".csv", ".json"})) io::read_points(path, {});
    use_volume(path);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
