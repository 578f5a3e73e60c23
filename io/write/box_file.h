// Float voxels in a file, written a box at a time and in any order.
#pragma once

#include <future>

#include "io/write/output_voxels.h"
#include "io/write/pending_file.h"

namespace volmatch::io {

/// An uncompressed file, but for its values.
struct PlainFrame {
  std::string before{}, after{};
  /// Whether a voxel's channels lie together. If not, one channel follows another.
  bool is_interleaved = true;
};

class BoxFile {
 public:
  /// Claims the space for all of it. `path` is no stream.
  BoxFile(const std::filesystem::path& path, const OutputVoxels& voxels, const PlainFrame& frame);

  /// As VolumeSink's. The box goes to the file while the caller works on, so the next call may throw its failure.
  void write(const Box& box, const std::function<void(void*)>& fill);
  /// Waits until all boxes are in the file.
  void finish();
  /// After `finish`. Of channels that lie together in the file.
  void read(const OutputVoxels::Stretch& stretch, std::span<std::byte> target) const;
  void commit() { finish(), file_.commit(); }

 private:
  std::int64_t offset_in_file(int first_channel, std::int64_t voxel) const;
  void write_values(const Box& box);
  void write_channels(const Box& box, int first_channel, std::span<const float> values);

  PendingFile file_;
  Int3 size_;
  int channels_, together_;
  std::int64_t start_;
  HostMemory values_;
  std::future<void> writing_;  ///< Last, since it waits for its thread when it is destroyed.
};

}  // namespace volmatch::io
