// Interpolates an image at the places that some voxels of a row go to.
//
// Under a smooth map those places lie in runs of cells that follow each other along x. A run's corners are then
// contiguous, so the CPU loads them as vectors where it would else gather them one by one. Each place gets the bytes
// that core/geometry/interpolate.h gives it. The image must be an executor's, since loads run past a row's end.
#pragma once

#include <bit>

#include "core/compute/stage.h"
#include "core/geometry/interpolate.h"

namespace volmatch {

/// With more, the runs' ends would not fit one word.
constexpr int kMostRowPlaces = 32;

template <int Places, int Channels = 1, bool Cubic = false>
class RowSampler {
 public:
  static constexpr auto kAll = std::uint32_t((std::uint64_t{1} << Places) - 1);

  /// `place_of(index)` gives each place. Those without a bit in `wanted` may get any value.
  template <class PlaceOf>
  VM_INLINE RowSampler(FloatsIn image, const PlaceOf& place_of, std::uint32_t wanted = kAll) {
    static_assert(Places <= kMostRowPlaces);
    if constexpr (Places < kRun) {
      VM_UNROLL
      for (int index = 0; index < Places; ++index) sample_one(image, place_of(index), index);
    } else {
      sample_runs(image, place_of, wanted);
    }
  }

  VM_INLINE float operator[](int index) const { return values_[0][index]; }
  VM_INLINE Float3 vector(int index) const { return {values_[0][index], values_[1][index], values_[2][index]}; }

 private:
  /// Wider vectors would mostly compute what the next run overwrites.
  static constexpr int kRun = 8;

  template <class Source>
  VM_INLINE static float interpolate(Int3 cell, Float3 shares, Int3 size, const Source& value_at) {
    return Cubic ? cubic_in_cell(cell, shares, size, value_at) : linear_in_cell(cell, shares, size, value_at);
  }

  VM_INLINE void sample_one(FloatsIn image, Float3 place, int index) {
    const Int3 cell = voxel_below(place, image.size);
    VM_UNROLL
    for (int channel = 0; channel < Channels; ++channel)
      values_[channel][index] =
          interpolate(cell, shares_in_cell(place, cell, image.size), image.size, image.plane(channel));
  }

  template <class PlaceOf>
  VM_INLINE void sample_runs(FloatsIn image, const PlaceOf& place_of, std::uint64_t wanted) {
    int cells[3][Places + 1];
    float shares[3][Places + kRun];
    VM_KEEP_LOOP
    for (int index = 0; index < Places; ++index) {
      const Float3 place = place_of(index);
      const Int3 cell = voxel_below(place, image.size);
      const Float3 own = shares_in_cell(place, cell, image.size);
      VM_UNROLL
      for (int axis = 0; axis < 3; ++axis) cells[axis][index] = cell[axis], shares[axis][index] = own[axis];
    }
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      cells[axis][Places] = -1;
      for (int index = Places; index < Places + kRun; ++index) shares[axis][index] = 0;
    }
    // A cell whose taps meet a face along x is a run by itself.
    std::uint32_t ends = 0;
    VM_KEEP_LOOP
    for (int index = 0; index < Places; ++index) {
      const int x = cells[0][index];
      const int apart = (cells[0][index + 1] - x - 1) | (cells[1][index + 1] - cells[1][index]) |
                        (cells[2][index + 1] - cells[2][index]);
      ends |= (std::uint32_t(apart != 0) | std::uint32_t(x < int(Cubic)) |
               std::uint32_t(x + 2 + int(Cubic) >= image.size.x))
              << index;
    }
    while (wanted != 0) {
      const int first = std::countr_zero(wanted);
      wanted &= ~std::uint64_t{1} << (first + std::countr_zero(ends >> first | 1U << (kRun - 1)));
      const Int3 cell{cells[0][first], cells[1][first], cells[2][first]};
      VM_UNROLL
      for (int channel = 0; channel < Channels; ++channel) {
        const FloatsIn plane = image.plane(channel);
        VM_INDEPENDENT_ITERATIONS
        VM_KEEP_LOOP for (std::ptrdiff_t lane = 0; lane < kRun; ++lane) {
          values_[channel][first + lane] =
              interpolate(cell, {shares[0][first + lane], shares[1][first + lane], shares[2][first + lane]}, image.size,
                          [&](Int3 at) { return (&plane(at))[lane]; });
        }
      }
    }
  }

  float values_[Channels][Places < kRun ? Places : Places + kRun];
};

}  // namespace volmatch
