#include "core/registration/large/brick.h"

#include <deque>
#include <map>
#include <numeric>
#include <utility>

#include "core/compute/filters.h"
#include "core/geometry/reach.h"
#include "core/geometry/tiling.h"
#include "core/registration/blocks/block_matching.h"
#include "core/registration/guides/guided_start.h"
#include "core/registration/guides/landmarks.h"
#include "core/registration/memory.h"
#include "core/registration/motion/starting_field.h"
#include "core/registration/output/unfold.h"

namespace volmatch {
namespace {

Box cube_around(const Grid& grid, Double3 place, int side) {
  const Int3 size = lesser(Int3::all(side), grid.size);
  const Int3 first = grid.index_from_physical()(place).as<int>() - size / 2;
  return {lesser(greater(first, Int3{}), grid.size - size), size};
}

Tiler reserving(const Tiler& tiler) {
  tiler.device().reserve(tiler.working_bytes());
  return tiler;
}

/// A box of the fixed working image, and the part of the moving one that it goes to.
class Brick {
 public:
  Brick(const LargePair& whole, const BrickPlan& plan, const Box& box, Executor& executor)
      : Brick(whole, plan, box, whole.moving_box(box, whole.settings.bricks.margin), executor) {}
  Brick(const LargePair& whole, const BrickPlan& plan, const Box& box, const Box& reached, Executor& executor)
      : whole_(whole),
        steps_(plan.steps),
        fixed_(reserving(tiler_for(executor, box.size, reached.size, whole.settings)), whole.fixed,
               whole.sampling.fixed, whole.settings.tuning, box, plan.fixed_contrasts),
        moving_(fixed_.tiler(), whole.moving, whole.sampling.moving, whole.settings.tuning, reached,
                plan.moving_contrasts),
        pair_{fixed_, moving_, whole.settings.tuning} {
    for (const auto& [fixed, moving] : whole.further) {
      const auto load = [&](const Scan& scan, const Sampling& sampling, const Box& part) -> const Pyramid& {
        return further_.emplace_back(fixed_.tiler(), scan, sampling, pair_.tuning, part, std::vector<Contrast>());
      };
      pair_.further.push_back(
          {load(*fixed, whole.sampling.fixed, box), load(*moving, whole.sampling.moving, reached), pair_.tuning});
    }
  }

  const ImagePair& pair() const { return pair_; }

  /// Empty if the images have nothing to compare.
  std::optional<Fit> fit(const Progress& progress = {}) const {
    Plan plan = steps_;
    Deformation from = start(plan.whole_level + 1);
    plan.first_step = first_step(from);
    if (plan.first_step == Step::kBlocks) {
      from = start(plan.block_levels.front().level + 1);
      if (!(measure_agreement(pair_, from, 1).apart > 0)) return {};
    }
    // A restart that lies further off leads out of the part of the moving image that was read.
    const Double3 centre = fixed_.grid(0).centre();
    for (std::optional<Affine>* restart : {&plan.restarts.middle_levels, &plan.restarts.last_level}) {
      if (*restart &&
          length((**restart)(centre)-from.linear(centre)) > whole_.settings.bricks.margin * moving_.spacing())
        restart->reset();
    }
    Problem problem = Problem::of(pair_, whole_.settings, from.linear);
    add_labels(problem, whole_.settings);
    return fit_pair(problem, std::move(plan), std::move(from), progress);
  }

  /// The overview's field, for a brick that has no fit of its own.
  Fit unfitted() const {
    const Deformation coarse = start(steps_.block_levels.front().level + 1);
    return {{coarse.linear, coarse.field.on_level(1, fixed_)}, steps_};
  }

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

 private:
  /// Blocks move by whole voxels of level 1, and so are left out if the overview is closer than that.
  Step first_step(const Deformation& overview) const {
    // The stiffness is chosen from the matched blocks.
    if (!steps_.stiffness || steps_.precision == PrecisionUse::kNever) return Step::kBlocks;
    const auto is_close = [&](int level) {
      return is_close_everywhere(pair_, level, overview, pair_.tuning.close_shift);
    };
    // The precision step replaces what refinement would find, but rings are measured there.
    if (is_close(0))
      return steps_.ring_axis || steps_.last_step < Step::kPrecision ? Step::kRefinement : Step::kPrecision;
    return is_close(1) ? Step::kRefinement : Step::kBlocks;
  }

  const LargePair& whole_;
  const Plan& steps_;
  Pyramid fixed_, moving_;
  std::deque<Pyramid> further_;
  ImagePair pair_;
};

}  // namespace

Box LargePair::moving_box(const Box& fixed_box, int margin) const {
  return reached_box(
      working_grid().cropped(fixed_box),
      [&](Double3 point) { return overview.linear(point + displacement_near(overview.shifts, point)); },
      sampling.moving.working(moving.usable_grid()), Int3::all(margin));
}

BrickPlan plan_bricks(const LargePair& pair, const std::optional<Affine>& ring_axis) {
  Plan steps = pair.overview.plan;
  steps.block_levels = block_levels(pair.working_grid().size, pair.settings);
  const int top = lesser(steps.whole_level + 1, pair.settings.bricks.top_level);
  std::erase_if(steps.block_levels, [&](const BlockLevel& level) { return level.level > top; });
  steps.may_skip_last_level = steps.may_restart_affine = steps.refits_pose = false;
  steps.ring_axis = ring_axis;
  // Seams join the nodes of level 1.
  steps.detail_level = 1;
  return {std::move(steps)};
}

void probe(const LargePair& pair, const std::optional<Affine>& ring_axis, Step last_step, Double3 place,
           Executor& executor, const std::function<void(const ImagePair&, const Fit&)>& look) {
  // 48 voxels. Over so few, rings stay in phase about an axis that is two degrees off.
  const BrickSizes& sizes = pair.settings.bricks;
  const Box box = cube_around(pair.working_grid(), place, sizes.pilot_side * 3 / 8);
  BrickPlan plan = plan_bricks(pair, ring_axis);
  plan.steps.last_step = last_step;
  const Brick brick(pair, plan, box, pair.moving_box(box, sizes.margin / 4), executor);
  if (const std::optional<Fit> fit = brick.fit()) look(brick.pair(), *fit);
}

void run_pilot(const LargePair& pair, Executor& executor, BrickPlan& plan) {
  BrickPlan open = plan;
  open.steps.stiffness.reset();
  const Box box = cube_around(pair.working_grid(), pair.overview.typical_place, pair.settings.bricks.pilot_side);
  const Brick brick(pair, open, box, executor);
  const std::optional<Fit> fit = brick.fit();
  if (fit) {
    const float of_overview = plan.steps.stiffness->most;
    plan.steps.stiffness = fit->plan.stiffness;
    plan.steps.stiffness->most = lesser(plan.steps.stiffness->most, of_overview);
  }
  const bool is_precise = fit && fit->precision;
  // A given resolution also forces the precision step, so bricks that decide for themselves get none.
  if (is_precise && pair.overview.is_precise) plan.steps.resolution = fit->precision->resolution;
  plan.steps.precision = is_precise && pair.overview.is_precise   ? PrecisionUse::kAlways
                         : is_precise || pair.overview.is_precise ? PrecisionUse::kIfImagesAgree
                                                                  : PrecisionUse::kNever;
  for (const int level : {0, 1}) {
    plan.fixed_contrasts.push_back(brick.pair().fixed.contrast_at(level));
    plan.moving_contrasts.push_back(brick.pair().moving.contrast_at(level));
  }
}

void refine_bodies(const LargePair& pair, const BrickPlan& plan, Executor& executor, std::span<BodyMotion> motions) {
  const LabelMap& map = *pair.settings.guidance->bodies;
  // The bodies whose middles share a cube then lie within the size of a brick.
  const int brick_side = int(std::cbrt(pair.settings.bricks.most_brick_voxels)), longest_body = brick_side / 3;
  struct Group {
    Box box{};
    std::vector<std::size_t> members;
  };
  std::map<std::tuple<int, int, int>, Group> groups;
  for (std::size_t index = 0; index < motions.size(); ++index) {
    const Box box = box_around(map.structures()[index], map, pair.working_grid());
    if (count(box.size) == 0 || greatest(box.size) > longest_body) continue;
    const Int3 cube = (box.first + box.size / 2) / (brick_side - longest_body);
    Group& group = groups[{cube.z, cube.y, cube.x}];
    group.box = group.box.joined(box.grown(Int3::all(2), pair.working_grid().size));
    group.members.push_back(index);
  }
  for (const auto& [cube, group] : groups) {
    const Brick brick(pair, plan, group.box, executor);
    Bodies(brick.pair(), map).place(brick.start(1), group.members, motions);
  }
}

FittedBrick fit_brick(const LargePair& pair, const BrickPlan& plan, const Tile& brick, const Sinks& sinks,
                      Executor& executor, const Progress& progress) {
  const Brick own(pair, plan, brick.box, executor);
  const ImagePair& images = own.pair();
  std::optional<Fit> fitted = own.fit(progress);
  Fit fit = fitted ? std::move(*fitted) : own.unfitted();
  const Guidance* guidance = pair.settings.guidance.get();
  if (!plan.bodies.empty()) Bodies(images, *guidance->bodies).impose(plan.bodies, fit.deformation);
  Floats& nodes = fit.deformation.field.nodes;
  unfold(images.tiler(), nodes, images.tuning.least_corner_determinant, Persistence::kUntilSound, {},
         pair.settings.along);
  std::vector<double> misses;
  if (guidance != nullptr)
    misses =
        measure_misses(images.fixed, fit.deformation, guidance->landmarks, pair.working_grid().cropped(brick.core));
  Assessment assessment = assess(images, fit, pair.settings.smoothness, brick.coarser(1).core_in_box(), sinks);
  // Where the headers' pose leads out of what was read, the images are too far apart to agree.
  Agreement& before = assessment.quality.before;
  const double unseen = greater(assessment.quality.after.apart - before.apart, 0.0);
  before = {before.aligned + unseen, before.apart + unseen};
  const Field mean_shift = Field::of(pair.overview.linear.inverse() * fit.deformation.linear, 1, images.fixed);
  Floats shifted = combine(std::exchange(nodes, {}), 1, mean_shift.nodes, 1);
  return {images.tiler(), std::move(shifted), std::move(assessment), std::move(fit), std::move(misses)};
}

}  // namespace volmatch
