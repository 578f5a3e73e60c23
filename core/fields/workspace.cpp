#include "core/fields/workspace.h"

#include "core/available_memory.h"
#include "core/errors.h"

namespace volmatch {

std::int64_t StagedBox::bytes(const Executor& executor, const HostArray& array, const Box& box) {
  return executor.shares_host_memory() || array.is_on_device ? 0 : count(box.size) * array.voxel_bytes;
}

StagedBox::StagedBox(Executor& executor, const HostArray& array, const Box& box) : array_(array), box_(array.all()) {
  if (executor.shares_host_memory() || array.is_on_device) return;
  box_ = box;
  copy_ = Image<std::byte>(executor, box.size, array.voxel_bytes);
}

StagedBox StagedBox::uploaded(Executor& executor, const HostArray& array, const Box& box) {
  StagedBox staged(executor, array, box);
  staged.transfer(Way::kUp);
  return staged;
}

void StagedBox::download() const { transfer(Way::kDown); }

void StagedBox::transfer(Way way) const {
  if (!copy_) return;
  const Int3 bytes{array_.voxel_bytes, 1, 1};
  const ArrayRef host = ArrayRef::packed(array_.data, PixelType::kUint8, array_.size * bytes)
                            .cropped({box_.first * bytes, box_.size * bytes});
  if (way == Way::kUp) return copy_.executor().upload(copy_.data(), host);
  copy_.executor().download(host, copy_.data());
}

void for_each_tile(const Workspace& workspace, Int3 size, const std::function<bool(const Box&, TileBudget&)>& attempt) {
  // Smaller tiles would take for ever.
  constexpr std::int64_t kLeastBytes = 256 << 10;
  for (std::vector<Box> waiting{{{}, size}}; !waiting.empty();) {
    const Box tile = waiting.back();
    waiting.pop_back();
    TileBudget budget(workspace);
    if (workspace.memory_limit >= kLeastBytes && count(tile.size) <= kMostTileVoxels && attempt(tile, budget)) continue;
    if (count(tile.size) == 1) {
      throw DeviceError("too little memory: ", format_bytes(workspace.memory_limit),
                        " is not enough even for the smallest tiles; raise ", Setting::kMemoryLimit);
    }
    const int axis = tile.size.z == greatest(tile.size) ? 2 : tile.size.y == greatest(tile.size) ? 1 : 0;
    const Int3 cut = Int3::unit(axis) * (tile.size[axis] / 2);
    waiting.push_back(
        {tile.first + tile.size * Int3::unit(axis) - cut, tile.size - tile.size * Int3::unit(axis) + cut});
    waiting.push_back({tile.first, tile.size - cut});
  }
}

}  // namespace volmatch
