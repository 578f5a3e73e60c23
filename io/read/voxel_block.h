// Voxels that lie one after another in a file, as in NRRD, NIfTI, MetaImage and ImageJ's large stacks.
#pragma once

#include <span>
#include <vector>

#include "io/read/stored_volume.h"

namespace volmatch::io {

/// value = slope · stored + intercept
struct Rescale {
  double slope = 1;
  double intercept = 0;

  bool operator==(const Rescale&) const = default;
};

/// Writes each value of `stored`, rescaled, to every `stride`th value of `volume` from value `first`.
void convert_values(std::span<const std::byte> stored, PixelType type, Rescale rescale, Volume& volume,
                    std::int64_t first, int stride = 1);

struct VoxelBlock {
  /// The data are the last bytes of the file.
  static constexpr std::int64_t kAtEnd = -1;

  struct Part {
    std::filesystem::path file;
    std::int64_t offset = 0;
  };

  /// Each holds an equal share of the values.
  std::vector<Part> parts{};
  bool deflated = false;
  /// Bytes before the voxels in the inflated stream.
  std::int64_t inflated_offset = 0;
  PixelType type = PixelType::kUint8;
  bool swap_bytes = false;
  Rescale rescale{};
  /// If not empty, each component is a whole volume, and these are the components in the file's order.
  std::vector<int> planes{};
};

/// The names that a pattern such as "slice%03d.raw" gives for the numbers from `first` to `last`.
std::vector<std::string> numbered_names(const std::string& pattern, int first, int last, int step);

/// Refuses a header whose data file is not there.
void require_data_file(const std::filesystem::path& file);

/// More than an image codec shrinks any slice that shows something.
constexpr std::int64_t kMaxCodecRatio = 1 << 16;

/// Refuses a header that claims more than `capacity` bytes.
void require_capacity(std::int64_t claimed, std::int64_t capacity);

/// Checks that the files can hold the voxels of `stored`, and sets its type, data files and decoder.
void attach_block(StoredVolume& stored, VoxelBlock block);

}  // namespace volmatch::io
