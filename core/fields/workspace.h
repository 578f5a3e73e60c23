// Brings boxes of volumes in host memory to a processor and back, within a limit on its memory.
#pragma once

#include "core/compute/image.h"
#include "core/fields/window.h"
#include "core/volume.h"

namespace volmatch {

/// Where a job runs. Neither the processor nor the limit changes a byte of its result.
struct Workspace {
  Executor& executor;
  /// Of the executor's memory. The CPU needs none for inputs and results, which it uses where they are.
  std::int64_t memory_limit;

  Workspace(Executor& executor, std::optional<std::int64_t> limit = {})
      : executor(executor), memory_limit(limit.value_or(executor.usable_memory())) {}
};

/// Borrowed voxels, in host memory unless they are on the device already. x runs fastest.
struct HostArray {
  std::byte* data;
  Int3 size;
  int voxel_bytes;
  bool is_on_device = false;

  HostArray(void* data, Int3 size, int voxel_bytes)
      : data(static_cast<std::byte*>(data)), size(size), voxel_bytes(voxel_bytes) {}
  HostArray(const Volume& volume)
      : HostArray(volume.memory.data(), volume.grid.size, volume.components * size_of(volume.type)) {
    is_on_device = volume.is_on_device;
  }

  Box all() const { return {{}, size}; }
};

/// A box of a host array, as a processor reads or writes it.
class StagedBox {
 public:
  /// What it takes of the executor's memory.
  static std::int64_t bytes(const Executor& executor, const HostArray& array, const Box& box);
  static StagedBox uploaded(Executor& executor, const HostArray& array, const Box& box);
  /// The values are not initialised.
  StagedBox(Executor& executor, const HostArray& array, const Box& box);

  void download() const;
  template <class T>
  Window<T> window() const {
    return Window<std::byte>{copy_ ? copy_.data() : array_.data, box_, array_.size}.as<T>();
  }

 private:
  enum class Way { kUp, kDown };
  void transfer(Way way) const;

  HostArray array_;
  Box box_;
  Image<std::byte> copy_;
};

/// What is left of a workspace's memory while a tile is being set up.
class TileBudget {
 public:
  explicit TileBudget(const Workspace& workspace) : executor_(workspace.executor), left_(workspace.memory_limit) {}

  /// These return whether there was so much.
  bool take(std::int64_t bytes) { return (left_ -= bytes) >= 0; }
  bool take(const HostArray& array, const Box& box) { return take(StagedBox::bytes(executor_, array, box)); }

 private:
  const Executor& executor_;
  std::int64_t left_;
};

/// The most voxels of a tile, or of any `Image` that it needs.
constexpr std::int64_t kMostTileVoxels = 1 << 30;

/// Offers `attempt` the whole volume, and then both halves of each tile that it turns down for want of memory.
/// Throws if it turns down a single voxel.
void for_each_tile(const Workspace& workspace, Int3 size, const std::function<bool(const Box&, TileBudget&)>& attempt);

}  // namespace volmatch
