// Chooses between the refined field and the spline, place by place.
#pragma once

#include "core/compute/stage.h"
#include "core/registration/refine/local_statistics.h"

namespace volmatch {

/// From the moments and two fields: how much structure a place has, and that times the distance between the fields. A
/// jump that only one field follows counts as half a voxel.
struct WeighDistance {
  FloatsIn moments, first, second;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const LocalStatistics local(moments, at);
    const float weight = local.known * std::sqrt(std::fabs(local.covariance));
    out(at, 0) = weight;
    out(at, 1) = weight * lesser(length(first.vector(at) - second.vector(at)), 0.25F);
  }
};

/// 1 where the images have structure and the spline lies so far from the refined field that it has smoothed over a
/// jump.
struct MarkJumps {
  FloatsIn moments;  ///< On the next coarser grid.
  FloatsIn refined, spline;
  float least_covariance, limit;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const float structure = lesser(std::fabs(LocalStatistics(moments, at / 2).covariance) / least_covariance, 1.0F);
    const float apart = clamped(length(refined.vector(at) - spline.vector(at)) / limit - 1, 0.0F, 1.0F);
    out(at) = structure * apart;
  }
};

VM_STAGE(WeighDistance);
VM_STAGE(MarkJumps);

}  // namespace volmatch
