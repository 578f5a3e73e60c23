#include "core/compute/tiler.h"

#include <fmt/format.h>

#include "core/available_memory.h"
#include "core/compute/copy_stages.h"
#include "core/compute/cpu/cpu_executor.h"
#include "core/errors.h"
#include "core/geometry/tiling.h"

namespace volmatch {
namespace {

template <class T>
ArrayRef plane_of(const Image<T>& on_host, int channel, const Box& box) {
  static_assert(sizeof(T) == 4);
  return ArrayRef::packed(on_host.view().plane(channel).data, PixelType::kUint32, on_host.size()).cropped(box);
}

template <class T>
void copy_box(const Image<T>& in, const Box& from, const Image<T>& out, Int3 to) {
  in.executor().run(from.size * Int3{1, 1, in.channels()}, CopyBox<T>{in, from.first, to, from.size, out});
}

}  // namespace

Tiler::Tiler(Executor& device, std::int64_t limit, std::int64_t store_bytes, std::int64_t untiled_bytes)
    : device_(&device), limit_(limit), tile_bytes_(tile_bytes_within(limit)) {
  const std::int64_t tile = lesser(untiled_bytes, tile_bytes_);
  working_bytes_ = store_bytes + tile;
  if (working_bytes_ <= limit) return;
  host_ = make_cpu_executor();
  working_bytes_ = lesser(limit, tile + tile / 8);
}

Int3 Tiler::core_size(Int3 size, const TileShape& shape) const {
  return choose_tile(size, shape.granule, [&](Int3 core) {
    const Int3 inner_faces = lesser(divide_up(size, core) - 1, Int3::all(2));
    return shape.bytes(lesser(core + inner_faces * shape.halo, size)) <= tile_bytes_;
  });
}

std::vector<Tile> Tiler::tiles(Int3 size, const TileShape& shape) const {
  const Int3 cores = core_size(size, shape);
  if (count(cores) == 0) {
    throw DeviceError(
        fmt::format("too little memory: {} is not enough even for the smallest tiles; raise ", format_bytes(limit_)),
        Setting::kMemoryLimit, ", or choose another ", Setting::kDevice);
  }
  std::vector<Tile> tiles;
  for (const Box& core : split_into_tiles(size, cores))
    tiles.push_back({core, core.grown(Int3::all(shape.halo), size)});
  return tiles;
}

template <class T>
Image<T> Tiler::crop_to(Executor& target, const Image<T>& whole, const Box& box) {
  Executor& source = whole.executor();
  if (&source == &target && box.size == whole.size()) return whole.shared();
  Image<T> part(target, box.size, whole.channels());
  if (&source == &target) {
    copy_box(whole, box, part, {});
  } else if (source.shares_host_memory()) {
    for (int channel = 0; channel < whole.channels(); ++channel)
      target.upload(part.view().plane(channel).data, plane_of(whole, channel, box));
  } else {
    crop_to(source, whole, box).download_to(part.data());
  }
  return part;
}

template <class T>
void Tiler::keep_core(Image<T>& whole, Int3 size, const Image<T>& values, const Tile& tile) const {
  if (tile.core.size == size) {
    whole = crop_to(store(), values, tile.core_in_box());
    return;
  }
  if (!whole) whole = Image<T>(store(), size, values.channels());
  if (stores_on_device()) return copy_box(values, tile.core_in_box(), whole, tile.core.first);
  const Image<T> core = crop_to(device(), values, tile.core_in_box());
  for (int channel = 0; channel < whole.channels(); ++channel)
    device().download(plane_of(whole, channel, tile.core), core.view().plane(channel).data);
}

using Words = Image<std::uint32_t>;
template Floats Tiler::crop_to(Executor&, const Floats&, const Box&);
template Words Tiler::crop_to(Executor&, const Words&, const Box&);
template void Tiler::keep_core(Floats&, Int3, const Floats&, const Tile&) const;
template void Tiler::keep_core(Words&, Int3, const Words&, const Tile&) const;

}  // namespace volmatch
