// Finds where each voxel of a grid comes from.
#pragma once

#include "core/compute/stage.h"
#include "core/fields/field_map.h"
#include "core/fields/tally.h"

namespace volmatch {

struct RunAccount {
  Tally residual;
  int unsolved = 0;
  int is_done = 0;  ///< A bool would leave padding, which no kernel writes.
};

/// It runs over runs of voxels along x, in which each solution predicts the next.
struct InvertRuns {
  static constexpr int kRun = 32;
  FieldMap map;
  Affine target_from_voxel;
  Int3 first_run;
  /// A run that needs more looks at the field is left undone, so that no launch takes long.
  std::int64_t most_looks;
  Window<Float3> out;
  Window<RunAccount> accounts;

  VM_INLINE void operator()(Int3 run) const {
    run += first_run;
    Int3 at = run * Int3{kRun, 1, 1};
    const Double3 rough_step = map.rough_inverse.linear * target_from_voxel.linear.x;
    Double3 guess = map.rough_inverse(target_from_voxel(at.as<double>()));
    SourceSearch search(map, most_looks);
    RunAccount account;
    const int end = lesser(at.x + kRun, out.size.x);
    for (; at.x < end && !search.gave_up(); ++at.x) {
      const Double3 target = target_from_voxel(at.as<double>());
      const SourceSearch::Source source = search.source_of(target, guess);
      out(at) = (map.physical_from_index(source.index) - target).as<float>();
      // Near a fold the derivative predicts nonsense.
      const Double3 step = source.derivative.inverse() * target_from_voxel.linear.x;
      guess = source.index + (dot(step, step) < 64 * dot(rough_step, rough_step) ? step : rough_step);
      if (!is_inside(source.index, map.vectors.size)) continue;
      account.residual.add(source.residual);
      account.unsolved += int(!source.found);
    }
    // The whole box is copied to the host, which then does this run again.
    for (; at.x < end; ++at.x) out(at) = {};
    account.is_done = int(!search.gave_up());
    accounts(run) = account;
  }
};

VM_STAGE(InvertRuns);

}  // namespace volmatch
