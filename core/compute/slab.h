// What one stage only hands to the next is made a slab of slices at a time, so it takes little memory and stays in the
// cache. Stages address a slab as they would the whole image, and so give the same bytes however it is cut.
#pragma once

#include "core/compute/image.h"

namespace volmatch {

template <class T>
class Slab {
 public:
  Slab() = default;
  /// The values are not initialised.
  Slab(Executor& executor, Int3 size, int channels, Slices slices)
      : Slab(Image<T>(executor, {size.x, size.y, slices.end - slices.first}, channels), slices.first, size.z) {}
  /// `held` has the slices from `first` on, of an image with `depth` of them.
  Slab(Image<T> held, int first, int depth) : held_(std::move(held)), first_(first), depth_(depth) {}

  explicit operator bool() const { return bool(held_); }
  Slab shared() const { return {held_.shared(), first_, depth_}; }
  const Image<T>& held() const { return held_; }
  int first() const { return first_; }

  operator View<T>() const { return view<T>(); }
  operator View<const T>() const { return view<const T>(); }

 private:
  template <class Value>
  View<Value> view() const {
    const Int3 size = held_.size();
    return {held_.data() - offset_of({0, 0, first_}, size), {size.x, size.y, depth_}, int(count(size))};
  }

  Image<T> held_;
  int first_ = 0, depth_ = 0;
};

/// Runs a stage, whose last member is its output, into some slices of a new image of `size`.
template <class Stage, class T = float, class... Members>
Slab<T> make_slab(Executor& executor, Int3 size, int channels, Slices slices, const Members&... members) {
  Slab<T> slab(executor, size, channels, slices);
  executor.run(size, slices, Stage{members..., slab});
  return slab;
}

/// How a step is cut. Both count bytes for each voxel of its finest image.
struct SlabShape {
  int whole_bytes = 0;  ///< What its slabs would take if it were not cut.
  /// What they should take. Each further slab costs a halo, and on a GPU some microseconds a stage.
  int wanted_bytes = 0;
  int least_slices = 4;  ///< Thinner slabs would be mostly halo.

  /// For an image of `size`, each of whose voxels covers `voxels` of the finest one.
  std::vector<Slices> cut(Int3 size, int voxels) const;
  /// The most that they take, with their halos, where the finest image has `size`.
  std::int64_t bytes(Int3 size) const;
};

}  // namespace volmatch
