// libFuzzer's entry: whatever a file holds, reading it gives a volume or an Error.
#include <cstdlib>
#include <fstream>

#include "core/errors.h"
#include "io/points/point_file.h"
#include "io/read_volume.h"
#include "io/transform/entries.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace volmatch;
  constexpr std::int64_t kMaxValues = 1 << 20;
  // Its extension picks the reader.
  static const std::filesystem::path path = std::getenv("FUZZ_FILE");
  std::ofstream(path, std::ios::binary).write(data, std::streamsize(size));
  try {
    if (path.extension() == ".tfm" || path.extension() == ".mat") io::read_transform_entries(path);
    if (path.extension() == ".csv" || path.extension() == ".json") io::read_points(path, {});
    const io::ReadOptions options{.content = io::Content::kEither};
    const io::VolumeHeader header = io::read_header(path, options);
    if (header.grid.voxels() * header.components > kMaxValues) return 0;
    io::read_volume(path, options);
    io::read_series(path, {.channel = header.series.channels - 1});
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
