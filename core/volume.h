// An image or a field in host memory, in the voxel type of its file.
#pragma once

#include <span>
#include <string>

#include "core/geometry/grid.h"
#include "core/host_memory.h"
#include "core/pixel_type.h"

namespace volmatch {

/// The most voxels along one axis.
constexpr int kMaxAxisVoxels = 65535;

/// x runs fastest, and a voxel's components lie together. A field has three float32 components, in LPS.
struct Volume {
  Grid grid;
  PixelType type = PixelType::kFloat32;
  int components = 1;
  HostMemory memory;
  /// Whether `memory` is borrowed from a GPU. Only the functions of core/fields that say so take such a volume.
  bool is_on_device = false;

  Volume() = default;
  /// The voxels are not initialised. They take the pages of `spare`, if those are enough.
  Volume(const Grid& grid, PixelType type, int components = 1, HostMemory spare = {})
      : grid(grid), type(type), components(components), memory(std::move(spare)) {
    memory.resize(grid.voxels() * components * size_of(type));
  }

  static Volume field(const Grid& grid) { return {grid, PixelType::kFloat32, 3}; }
  /// Packed voxels that belong to someone else, and must outlive it.
  static Volume borrowing(const void* voxels, const Grid& grid, PixelType type, int components = 1,
                          bool is_on_device = false) {
    Volume volume;
    volume.grid = grid, volume.type = type, volume.components = components, volume.is_on_device = is_on_device;
    volume.memory = HostMemory::borrowing(voxels, grid.voxels() * components * size_of(type));
    return volume;
  }
  /// The same voxels, not a copy. This volume must outlive the result.
  Volume view() const { return borrowing(memory.data(), grid, type, components, is_on_device); }

  /// T is the voxel type, or Float3 for a field.
  template <class T>
  std::span<T> as() {
    return {reinterpret_cast<T*>(memory.data()), memory.size() / sizeof(T)};
  }
  template <class T>
  std::span<const T> as() const {
    return {reinterpret_cast<const T*>(memory.data()), memory.size() / sizeof(T)};
  }

  /// Calls `visitor` with a span of all values in their own type.
  template <class Visitor>
  decltype(auto) visit(Visitor&& visitor) const {
    return visit_type(type, [&](auto zero) { return visitor(as<decltype(zero)>()); });
  }
};

}  // namespace volmatch
