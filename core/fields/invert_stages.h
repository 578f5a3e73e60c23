// Finds where each voxel of a grid comes from.
#pragma once

#include "core/compute/stage.h"
#include "core/fields/lane_search.h"
#include "core/fields/tally.h"

namespace volmatch {

struct RunAccount {
  Tally residual;
  int unsolved = 0;
  int is_done = 0;  ///< A bool would leave padding, which no kernel writes.
};

/// It runs over runs of voxels along y, in which each solution predicts the next.
struct InvertRuns {
  static constexpr int kRun = 64;
  FieldMap map;
  Affine target_from_voxel;
  Int3 first_run;
  int first_slice;  ///< Of the runs and their accounts.
  /// A run whose hard voxels need more looks at the field is left undone, so that no launch takes long.
  std::int64_t most_looks;
  Window<Float3> out;
  Window<RunAccount> accounts;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const { run<1>(at); }
  template <int Lanes>
  VM_INLINE void run(Int3 first) const {
    first += first_run;
    const Double3 stride = target_from_voxel.linear.y, rough_step = map.rough_inverse.linear * stride;
    const auto target_of = [&](Int3 at, int lane) { return target_from_voxel((at + Int3{lane, 0, 0}).as<double>()); };
    Int3 at = first * Int3{1, kRun, 1} + Int3{0, 0, first_slice};
    Points<Lanes> targets, guesses;
    guesses.set([&](int lane) { return map.rough_inverse(target_of(at, lane)); });
    LaneSearch<Lanes> search;
    RunAccount own[Lanes];
    std::int64_t looks[Lanes];
    for (std::int64_t& left : looks) left = most_looks;
    for (const int end = lesser(at.y + kRun, out.size.y); at.y < end; ++at.y) {
      targets.set([&](int lane) { return target_of(at, lane); });
      search.solve(map, targets, guesses, stride);
      Float3* vectors = &out(at);
      for (int lane = 0; lane < Lanes; ++lane) {
        if (search.has_solved(map, lane)) continue;
        SourceSearch thorough(map, looks[lane]);
        const SourceSearch::Source source = thorough.source_of(targets[lane], guesses[lane]);
        looks[lane] = thorough.looks_left();
        search.sources.put(lane, source.index);
        search.steps.put(lane, source.derivative.inverse() * stride);
        search.squares[lane] = squared(source.residual);
        own[lane].unsolved += int(!source.found && is_inside(source.index, map.vectors.size));
      }
      for (int lane = 0; lane < Lanes; ++lane)
        vectors[lane] = (map.physical_from_index(search.sources[lane]) - targets[lane]).template as<float>();
      guesses.set([&](int lane) {
        // Near a fold the derivative predicts nonsense.
        const Double3 step = search.steps[lane];
        const bool is_sane = dot(step, step) < 64 * dot(rough_step, rough_step);
        return search.sources[lane] + Double3{is_sane ? step.x : rough_step.x, is_sane ? step.y : rough_step.y,
                                              is_sane ? step.z : rough_step.z};
      });
      for (int lane = 0; lane < Lanes; ++lane) {
        if (is_inside(search.sources[lane], map.vectors.size)) own[lane].residual.add(std::sqrt(search.squares[lane]));
      }
    }
    for (int lane = 0; lane < Lanes; ++lane) {
      own[lane].is_done = int(looks[lane] >= 0);
      accounts(first + Int3{lane, 0, 0}) = own[lane];
    }
  }
};

VM_STAGE(InvertRuns);

}  // namespace volmatch
