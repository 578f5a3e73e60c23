// Voxels that lie one after another in a file, as in NRRD, NIfTI, MetaImage and raw data.
#pragma once

#include <span>
#include <vector>

#include "io/read/stored_volume.h"

namespace volmatch::io {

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
  /// If not, more bytes after the voxels are no sign of a wrong size.
  bool ends_file = true;
  /// Bytes before the voxels in the inflated stream.
  std::int64_t inflated_offset = 0;
  PixelType type = PixelType::kUint8;
  bool swap_bytes = false;
  ValueMap values{};

  /// The volumes of all frames and channels come in runs of this many, whose values lie together in each voxel.
  int interleaved = 1;
  /// Whether the first volumes are all frames of one channel, and not all channels of one frame.
  bool frames_vary_first = false;
  /// The channels in the file's order, if that is not their own.
  std::vector<int> channel_order{};

  /// Hands the `stored` values of some voxels of one run to the volumes that they belong to.
  void deliver(std::span<const std::byte> stored, std::int64_t run, std::int64_t first_voxel, const SeriesShape& shape,
               const Destinations& destinations) const;
};

/// Reverses the bytes of each value.
void swap_bytes(std::span<std::byte> bytes, PixelType type);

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
