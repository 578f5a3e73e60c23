// Registers through sources that record what is read, and compares the result with the truth.
#pragma once

#include <atomic>
#include <cstring>

#include "app/library/memory_sink.h"
#include "core/geometry/tiling.h"
#include "core/registration/pipeline.h"

namespace volmatch::testing {

/// Copies each box, as a file does.
class RecordingSource final : public VolumeSource {
 public:
  explicit RecordingSource(const Volume& volume) : whole_(volume) {}

  const Grid& grid() const override { return whole_.grid(); }
  PixelType type() const override { return whole_.type(); }
  ArrayRef read(const Box& box, HostMemory& buffer) const override {
    if (least(box.first) < 0 || least(box.size) < 1 || least(grid().size - box.end()) < 0)
      throw std::out_of_range("a box outside the volume was read");
    if (is_unreadable && is_unreadable(box)) throw std::out_of_range("this box cannot be read");
    ++reads;
    voxels_read += count(box.size);
    const ArrayRef voxels = whole_.read(box, buffer);
    buffer = HostMemory(voxels.bytes());
    voxels.gather(buffer.data(), 0, voxels.bytes());
    return ArrayRef::packed(buffer.data(), type(), box.size);
  }

  mutable std::atomic<std::int64_t> reads = 0, voxels_read = 0;
  std::function<bool(const Box&)> is_unreadable;

 private:
  ArraySource whole_;
};

struct Recorded : Report {
  Volume field, confidence, uncertainty;
  /// As multiples of the volumes.
  double fixed_read = 0, moving_read = 0;

  /// The mean length of the field's error at the voxels that count, against a function of the physical point.
  double error(const std::function<Double3(Double3)>& truth, const std::function<bool(Int3)>& counts = {}) const {
    double sum = 0, voxels = 0;
    for (std::int64_t index = 0; index < field.grid.voxels(); ++index) {
      const Int3 at = voxel_at(index, field.grid.size);
      if (counts && !counts(at)) continue;
      sum += length(field.as<Float3>()[index].as<double>() - truth(field.grid.physical_from_index(at.as<double>())));
      ++voxels;
    }
    return sum / voxels;
  }
};

/// What is not written stays NaN.
inline Recorded record(Executor& executor, const Volume& fixed, const Volume& moving,
                       const RegistrationSettings& settings, std::span<Executor* const> helpers = {},
                       const VolumeSource* fixed_mask = nullptr) {
  const Grid grid = region_grid(fixed.grid, settings).every(settings.step);
  Recorded result{{}, Volume::field(grid), {grid, PixelType::kFloat32}, {grid, PixelType::kFloat32}};
  for (const Volume* volume : {&result.field, &result.confidence, &result.uncertainty})
    std::memset(volume->memory.data(), 0xFF, volume->memory.size());
  MemorySink field(result.field, executor), confidence(result.confidence, executor),
      uncertainty(result.uncertainty, executor);
  const RecordingSource fixed_source(fixed), moving_source(moving);
  PreparedImage first(fixed_source, fixed_mask, settings.tuning), second(moving_source, nullptr, settings.tuning);
  static_cast<Report&>(result) =
      register_pair(executor, first, second, settings, {&field, nullptr, &confidence, &uncertainty}, {}, helpers);
  result.fixed_read = double(fixed_source.voxels_read) / double(fixed.grid.voxels());
  result.moving_read = double(moving_source.voxels_read) / double(moving.grid.voxels());
  return result;
}

}  // namespace volmatch::testing
