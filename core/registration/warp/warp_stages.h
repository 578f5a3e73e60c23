// Samples the moving image where the fixed image's voxels go. Places count the voxels of the whole images, so that
// they round alike in every tile.
#pragma once

#include <cstring>

#include "core/compute/fine_pair.h"
#include "core/compute/stage.h"
#include "core/registration/warp/moving_image.h"

namespace volmatch {

template <bool Cubic>
struct WarpByPose {
  MovingImage<Cubic> moving;
  Int3 first;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  static constexpr int kCpuLanes = kMostRowPlaces;
  VM_INLINE void operator()(Int3 at) const { run<1>(at); }
  template <int Lanes>
  VM_INLINE void run(Int3 at) const {
    moving.template sample<Lanes>([&](int lane) { return (first + at + Int3{lane, 0, 0}).as<float>(); }, &out(at));
  }
};

/// Follows a field on the same grid.
struct WarpByVoxels {
  MovingImage<false> moving;
  Int3 first;
  FloatsIn field;
  float share;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  static constexpr int kCpuLanes = kMostRowPlaces;
  VM_INLINE void operator()(Int3 at) const { run<1>(at); }
  template <int Lanes>
  VM_INLINE void run(Int3 at) const {
    moving.sample<Lanes>(
        [&](int lane) {
          const Int3 own = at + Int3{lane, 0, 0};
          return (first + own).as<float>() + field.vector(own) * share;
        },
        &out(at));
  }
};

/// Follows a field on the next coarser grid. It runs over pairs of voxels.
template <bool Cubic>
struct WarpByField {
  MovingImage<Cubic> moving;
  Int3 first;
  FloatsIn field;
  float voxels_per_node;  ///< How far a vector of the field moves this image.
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 pair) const {
    const Moved voxels = move(pair);
    FinePair::store(out, pair, 0, moving(voxels.even), moving(voxels.odd));
  }
  template <int Lanes>
  VM_INLINE void run(Int3 pair) const {
    float voxels[3][2 * Lanes];
    VM_KEEP_LOOP
    for (int lane = 0; lane < Lanes; ++lane) {
      const Moved own = move(InnerVoxel{pair + Int3{lane, 0, 0}});
      VM_UNROLL
      for (int axis = 0; axis < 3; ++axis)
        voxels[axis][2 * lane] = own.even[axis], voxels[axis][2 * lane + 1] = own.odd[axis];
    }
    float values[2 * Lanes];
    moving.template sample<2 * Lanes>(
        [&](int index) {
          return Float3{voxels[0][index], voxels[1][index], voxels[2][index]};
        },
        values);
    // A row of odd length ends in half a pair.
    float* row = &out(pair * Int3{2, 1, 1});
    if (2 * (pair.x + Lanes) <= out.size.x) {
      memcpy(row, values, sizeof(values));
    } else {
      memcpy(row, values, sizeof(values) - sizeof(float));
    }
  }

  struct Moved {
    Float3 even, odd;
  };
  template <class Voxel>
  VM_INLINE Moved move(Voxel pair) const {
    const FineVectors vectors(field, pair);
    const Float3 even = (first + pair * Int3{2, 1, 1}).template as<float>();
    return {even + vectors.even * voxels_per_node, even + Float3{1, 0, 0} + vectors.odd * voxels_per_node};
  }
};

/// The least and the greatest moving place of each column of nodes along y.
struct BoundPlaces {
  FloatsIn field;
  float share;
  AffineMap<float> moving_from_node;
  FloatsOut out;

  VM_INLINE void operator()(Int3 column) const {
    Float3 low = Float3::all(1e9F), high = -low;
    for (Int3 at = column; at.y < field.size.y; ++at.y) {
      const Float3 place = moving_from_node(at.as<float>() + field.vector(at) * share);
      low = lesser(low, place);
      high = greater(high, place);
    }
    out.set_vector(column, low, 0);
    out.set_vector(column, high, 3);
  }
};

using WarpByPoseLinear = WarpByPose<false>;
VM_STAGE(WarpByPoseLinear);
using WarpByPoseCubic = WarpByPose<true>;
VM_STAGE(WarpByPoseCubic);
VM_STAGE(WarpByVoxels);
using WarpByFieldLinear = WarpByField<false>;
VM_STAGE(WarpByFieldLinear);
using WarpByFieldCubic = WarpByField<true>;
VM_STAGE(WarpByFieldCubic);
VM_STAGE(BoundPlaces);

}  // namespace volmatch
