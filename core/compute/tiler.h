// How a job lives within a memory limit. Arrays of a whole volume lie in the store, which is the device if they fit
// there and else the host. The device works on tiles, each with a halo that covers what its stages read.
#pragma once

#include <functional>

#include "core/compute/image.h"
#include "core/geometry/grid.h"

namespace volmatch {

struct Tile {
  Box core;
  Box box;  ///< The core with its halo.

  /// The same tile on a grid whose voxels are 2^levels times as long.
  Tile coarser(int levels) const { return {core.coarser(levels), box.coarser(levels)}; }
  Box core_in_box() const { return {core.first - box.first, core.size}; }
};

struct TileShape {
  int halo;
  int granule;  ///< Cores and halos start at multiples of this.
  /// The device memory that a tile takes, from the size of its box.
  std::function<std::int64_t(Int3)> bytes;
};

class Tiler {
 public:
  /// No tile takes more, so that tiles are the same on every machine that has this much and an eighth.
  static constexpr std::int64_t kMostTileBytes = std::int64_t{1536} << 20;

  static std::int64_t tile_bytes_within(std::int64_t limit) { return lesser(kMostTileBytes, limit - limit / 9); }

  /// `store_bytes` is what the whole arrays take, and `untiled_bytes` what one tile of the whole volume would.
  Tiler(Executor& device, std::int64_t limit, std::int64_t store_bytes, std::int64_t untiled_bytes);

  Executor& device() const { return *device_; }
  Executor& store() const { return host_ ? *host_ : *device_; }
  bool stores_on_device() const { return !host_; }
  std::int64_t limit() const { return limit_; }
  /// The device memory that the job is expected to take.
  std::int64_t working_bytes() const { return working_bytes_; }
  /// For voxels on their way in or out.
  std::int64_t buffer_bytes() const { return lesser<std::int64_t>(tile_bytes_ / 4, 256 << 20); }
  /// Where to run a step that cannot be tiled. Both give the same bytes.
  Executor& place_for(std::int64_t bytes) const { return bytes <= limit_ ? device() : store(); }

  /// The largest core of this shape, or zero.
  Int3 core_size(Int3 size, const TileShape& shape) const;
  /// Throws DeviceError if not even one granule fits.
  std::vector<Tile> tiles(Int3 size, const TileShape& shape) const;

  /// A box of a stored array, on the device.
  template <class T>
  Image<T> fetch(const Image<T>& whole, const Box& box) const {
    return crop_to(device(), whole, box);
  }
  /// The same without a copy, if the store is the device. `place_of` tells where the box then lies in the result.
  template <class T>
  Image<T> borrow(const Image<T>& whole, const Box& box) const {
    return stores_on_device() ? whole.shared() : fetch(whole, box);
  }
  Box place_of(const Box& box) const { return stores_on_device() ? box : Box{{}, box.size}; }
  /// Puts the core of `values`, which cover the tile's box, into `whole`. The first tile makes it, with `size`.
  template <class T>
  void keep_core(Image<T>& whole, Int3 size, const Image<T>& values, const Tile& tile) const;

  /// The same values in the memory of `target`. They are shared where they need not move. One side of a move must be
  /// the host.
  template <class T>
  static Image<T> crop_to(Executor& target, const Image<T>& whole, const Box& box);
  template <class T>
  static Image<T> move_to(Executor& target, const Image<T>& whole) {
    return crop_to(target, whole, {{}, whole.size()});
  }

 private:
  Executor* device_;
  std::shared_ptr<Executor> host_;
  std::int64_t limit_, tile_bytes_, working_bytes_;
};

}  // namespace volmatch
