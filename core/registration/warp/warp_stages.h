// Samples the moving image where the fixed image's voxels go. Places count the voxels of the whole images, so that
// they round alike in every tile.
#pragma once

#include "core/compute/fine_pair.h"
#include "core/compute/stage.h"
#include "core/geometry/interpolate.h"

namespace volmatch {

/// A box of the moving image, as a function of the fixed image's voxels.
template <bool Cubic>
struct MovingImage {
  FloatsIn values;  ///< B-spline coefficients if Cubic.
  Float3 first;     ///< Of `values`.
  AffineMap<float> moving_from_fixed;
  Float3 lowest, highest;  ///< Between these places it is known.

  VM_INLINE float operator()(Float3 voxel) const {
    const Float3 place = moving_from_fixed(voxel);
    const float value = Cubic ? interpolate_cubic(place - first, values.size, values)
                              : interpolate_linear(place - first, values.size, values);
    return value + (least(lesser(place - lowest, highest - place)) >= 0 ? 0 : kMissing);
  }
};

struct WarpByPose {
  MovingImage<false> moving;
  Int3 first;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const { out(at) = moving((first + at).as<float>()); }
};

/// Follows a field on the next coarser grid. It runs over pairs of voxels.
template <bool Cubic>
struct WarpByField {
  MovingImage<Cubic> moving;
  Int3 first;
  FloatsIn field;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel pair) const {
    const FinePair x(field, pair, 0), y(field, pair, 1), z(field, pair, 2);
    const Float3 even = (first + pair * Int3{2, 1, 1}).template as<float>();
    FinePair::store(out, pair, 0, moving(even + Float3{x.even, y.even, z.even} * 2),
                    moving(even + Float3{1, 0, 0} + Float3{x.odd, y.odd, z.odd} * 2));
  }
};

/// The least and the greatest moving place of each column of nodes along y.
struct BoundPlaces {
  FloatsIn field;
  AffineMap<float> moving_from_node;
  FloatsOut out;

  VM_INLINE void operator()(Int3 column) const {
    Float3 low = Float3::all(1e9F), high = -low;
    for (Int3 at = column; at.y < field.size.y; ++at.y) {
      const Float3 place = moving_from_node(at.as<float>() + field.vector(at));
      low = lesser(low, place);
      high = greater(high, place);
    }
    out.set_vector(column, low, 0);
    out.set_vector(column, high, 3);
  }
};

VM_STAGE(WarpByPose);
using WarpByFieldLinear = WarpByField<false>;
VM_STAGE(WarpByFieldLinear);
using WarpByFieldCubic = WarpByField<true>;
VM_STAGE(WarpByFieldCubic);
VM_STAGE(BoundPlaces);

}  // namespace volmatch
