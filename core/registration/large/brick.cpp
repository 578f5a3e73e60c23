#include "core/registration/large/brick.h"

#include <numeric>

#include "core/compute/filters.h"
#include "core/geometry/tiling.h"
#include "core/registration/blocks/block_matching.h"
#include "core/registration/large/reach.h"
#include "core/registration/memory.h"
#include "core/registration/output/unfold.h"
#include "core/registration/refine/refinement.h"
#include "core/registration/warp/starting_field.h"

namespace volmatch {
namespace {

Box cube_around(const Grid& grid, Double3 place, int side) {
  const Int3 size = lesser(Int3::all(side), grid.size);
  const Int3 first = grid.index_from_physical()(place).as<int>() - size / 2;
  return {lesser(greater(first, Int3{}), grid.size - size), size};
}

Tuning tuning_for_bricks(Tuning tuning, const Settled& settled) {
  // Only a brick with nothing to compare is further off.
  if (settled.is_precise_throughout) tuning.most_misalignment = std::numeric_limits<float>::max();
  // Seams join the nodes of level 1.
  tuning.most_detail_voxels = 0;
  return tuning;
}

Tiler reserving(const Tiler& tiler) {
  tiler.device().reserve(tiler.working_bytes());
  return tiler;
}

/// A box of the fixed working image, and the part of the moving one that it goes to.
class Brick {
 public:
  Brick(const LargePair& whole, const Settled& settled, const Box& box, Executor& executor)
      : Brick(whole, settled, box, whole.moving_box(box, whole.settings.bricks.margin), executor) {}
  Brick(const LargePair& whole, const Settled& settled, const Box& box, const Box& reached, Executor& executor)
      : whole_(whole),
        tuning_(tuning_for_bricks(whole.settings.tuning, settled)),
        fixed_(reserving(tiler_for(executor, box.size, reached.size, whole.settings)), whole.fixed,
               whole.sampling.fixed, tuning_, box, settled.fixed_contrasts),
        moving_(fixed_.tiler(), whole.moving, whole.sampling.moving, tuning_, reached, settled.moving_contrasts),
        pair_{fixed_, moving_, tuning_} {}

  const ImagePair& pair() const { return pair_; }

  struct Match {
    Deformation deformation;
    bool is_close;  ///< Whether it needs no refinement either.
  };

  /// The field after block matching, unless the images have nothing to compare. Blocks move by whole voxels of level
  /// 1, and so are left out if the overview is closer than that.
  std::optional<Match> match(bool may_be_close) const {
    if (may_be_close) {
      Deformation fine = start(whole_.overview.level + 1);
      for (const int level : {0, 1}) {
        if (is_close_everywhere(pair_, level, fine, tuning_.close_shift)) return Match{std::move(fine), level == 0};
      }
    }
    Deformation deformation = start(top() + 1);
    if (!(measure_agreement(pair_, deformation, 1).apart > 0)) return {};
    for (const BlockLevel& level : block_levels(whole_.working_grid().size, whole_.settings)) {
      if (level.level <= top()) match_blocks(pair_, level, rest_in_reach(level.level, deformation.linear), deformation);
    }
    return Match{std::move(deformation), false};
  }

  /// Without a given stiffness, which is chosen from the matched blocks, it takes every step.
  Fit fit(const Given& given, Decisions& decisions, const Progress& progress) const {
    const float smoothness = whole_.settings.smoothness;
    std::optional<Match> matched = match(given.stiffness && given.allows_precision);
    if (!matched) {
      decisions.precision_fit = false;
      return {on_nodes(start(top() + 1))};
    }
    // The precision step replaces what refinement would find, but rings are measured there.
    if (matched->is_close && !given.ring_axis) {
      Fit fit{on_nodes(matched->deformation)};
      fit.precision = refine_precisely(pair_, smoothness, decisions, fit.deformation);
      if (fit.precision) return fit;
    }
    return refine_matches(pair_, false, smoothness, std::move(matched->deformation), given, decisions, progress);
  }

 private:
  Deformation on_nodes(const Deformation& coarse) const { return {coarse.linear, coarse.field.on_level(1, fixed_)}; }

  int top() const { return lesser(whole_.overview.level + 1, whole_.settings.bricks.top_level); }

  /// The mean shift goes into the linear map. In the field it would move the midway frame out of the brick.
  Deformation start(int level) const {
    const Grid grid = fixed_.grid(level);
    std::vector<Double3> shifts(grid.voxels());
    for_each_row(grid.size, [&](Int3 at) {
      for (; at.x < grid.size.x; ++at.x)
        shifts[offset_of(at, grid.size)] =
            displacement_near(whole_.overview.shifts, grid.physical_from_index(at.as<double>()));
    });
    const Double3 mean = std::accumulate(shifts.begin(), shifts.end(), Double3{}) / double(grid.voxels());
    const Mat3<double> nodes_from_physical = grid.index_from_physical().linear;
    std::vector<float> values(3 * grid.voxels());
    const FloatsOut list{values.data(), {int(grid.voxels()), 1, 1}};
    for (Int3 node; node.x < list.size.x; ++node.x)
      list.set_vector(node, (nodes_from_physical * (shifts[node.x] - mean)).as<float>());
    return {whole_.overview.linear * Affine{{}, mean},
            {Floats::uploaded(fixed_.tiler().store(), values.data(), grid.size, 3), level}};
  }

  /// Further off, it leads out of the part of the moving image that was read.
  std::optional<Affine> rest_in_reach(int level, const Affine& linear) const {
    const std::optional<Affine>& rest = whole_.overview.rests.at(level);
    const Double3 centre = fixed_.grid(0).centre();
    const bool is_near =
        rest && length((*rest)(centre)-linear(centre)) <= whole_.settings.bricks.margin * moving_.spacing();
    return is_near ? rest : std::nullopt;
  }

  const LargePair& whole_;
  Tuning tuning_;
  Pyramid fixed_, moving_;
  ImagePair pair_;
};

}  // namespace

Box LargePair::moving_box(const Box& fixed_box, int margin) const {
  return reached_box(
      working_grid().cropped(fixed_box),
      [&](Double3 point) { return overview.linear(point + displacement_near(overview.shifts, point)); },
      sampling.moving.working(moving.usable_grid()), Int3::all(margin));
}

void probe(const LargePair& pair, const Stiffness& stiffness, Double3 place, Executor& executor,
           const std::function<void(const ImagePair&, Deformation&)>& look) {
  // 48 voxels. Over so few, rings stay in phase about an axis that is two degrees off.
  const BrickSizes& sizes = pair.settings.bricks;
  const Box box = cube_around(pair.working_grid(), place, sizes.pilot_side * 3 / 8);
  const Brick brick(pair, {}, box, pair.moving_box(box, sizes.margin / 4), executor);
  std::optional<Brick::Match> matched = brick.match(true);
  if (!matched) return;
  Deformation& deformation = matched->deformation;
  deformation.field = deformation.field.on_level(2, brick.pair().fixed);
  deformation = deformation.midway();
  for (const int level : {1, 0})
    refine_field(brick.pair(), level, stiffness, pair.settings.smoothness, deformation, {});
  look(brick.pair(), deformation);
}

Settled run_pilot(const LargePair& pair, const Decisions& decisions, const std::optional<Affine>& ring_axis,
                  Executor& executor) {
  Settled settled{.decisions = decisions, .ring_axis = ring_axis};
  const Box box = cube_around(pair.working_grid(), pair.overview.typical_place, pair.settings.bricks.pilot_side);
  const Brick brick(pair, settled, box, executor);
  brick.fit({.ring_axis = ring_axis}, settled.decisions, {});
  settled.decisions.stiffness.most = lesser(settled.decisions.stiffness.most, decisions.stiffness.most);
  settled.decisions.rings_removed = false;
  settled.is_precise_throughout = settled.decisions.precision_fit && decisions.precision_fit;
  settled.decisions.precision_fit |= decisions.precision_fit;
  for (const int level : {0, 1}) {
    settled.fixed_contrasts.push_back(brick.pair().fixed.contrast_at(level));
    settled.moving_contrasts.push_back(brick.pair().moving.contrast_at(level));
  }
  return settled;
}

FittedBrick fit_brick(const LargePair& pair, const Settled& settled, const Tile& brick, const Sinks& sinks,
                      Executor& executor, const Progress& progress) {
  const Brick own(pair, settled, brick.box, executor);
  const ImagePair& images = own.pair();
  Decisions decisions = settled.decisions;
  Fit fit = own.fit({decisions.stiffness, decisions.precision_fit, settled.ring_axis}, decisions, progress);
  Floats& nodes = fit.deformation.field.nodes;
  unfold(images.tiler(), nodes, images.tuning.least_corner_determinant);
  Assessment assessment =
      assess(images, fit, pair.settings.smoothness * decisions.stiffness.most, brick.coarser(1).core_in_box(), sinks);
  // Where the headers' pose leads out of what was read, the images are too far apart to agree.
  Agreement& before = assessment.quality.before;
  const double unseen = greater(assessment.quality.after.apart - before.apart, 0.0);
  before = {before.aligned + unseen, before.apart + unseen};
  const Field mean_shift = Field::of(pair.overview.linear.inverse() * fit.deformation.linear, 1, images.fixed);
  return {images.tiler(), combine(nodes, 1, mean_shift.nodes, 1), std::move(assessment), decisions};
}

}  // namespace volmatch
