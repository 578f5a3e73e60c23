#include "core/registration/large/large_pair.h"

#include <algorithm>

#include "core/compute/in_turn.h"
#include "core/registration/large/brick_feed.h"
#include "core/registration/large/ring_search.h"
#include "core/registration/large/seams.h"
#include "core/registration/layout.h"
#include "core/registration/memory.h"

namespace volmatch {
namespace {

/// Takes the bricks in order.
class BrickWriter {
 public:
  BrickWriter(const LargePair& pair, const Outputs& outputs)
      : pair_(pair), outputs_(outputs), nodes_(pair.working_grid().scaled(Double3::all(2))) {}

  /// Writes the voxels that no later brick has a share in.
  FieldStatistics write(const Tile& brick, const FittedBrick& fitted) {
    const Joint joint(brick.coarser(1), nodes_.size, pair_.settings.bricks.ramp);
    const Grid window = nodes_.cropped(joint.complete);
    const auto part_of = [&](const Grid& grid) { return joint.voxels(grid, nodes_); };
    FieldStatistics statistics;
    field_.join(joint, fitted.nodes, [&](Floats& complete) {
      NodeField field{pair_.overview.linear, window, std::move(complete), joint.held()};
      statistics = outputs_.write_fields(fitted.tiler, field, part_of);
      complete = std::move(field.nodes);
    });
    const auto joined = [&](Seams& seams, const Floats& values) {
      Floats result;
      if (values) seams.join(joint, values, [&](const Floats& complete) { result = complete.shared(); });
      return result;
    };
    const QualityMaps& maps = fitted.assessment.maps;
    outputs_.write_maps(
        fitted.tiler,
        {joined(confidence_, maps.confidence), joined(errors_, maps.errors), joined(axis_errors_, maps.axis_errors)},
        window, part_of);
    return statistics;
  }

 private:
  const LargePair& pair_;
  const Outputs& outputs_;
  Grid nodes_;
  Seams field_, confidence_, errors_, axis_errors_;
};

}  // namespace

void register_bricks(const LargePair& pair, std::span<Executor* const> executors, const Outputs& outputs,
                     Report& report, const Progress& progress) {
  const auto tile_bytes = [&](const Executor* executor) {
    return Tiler::tile_bytes_within(memory_limit(*executor, pair.settings));
  };
  std::vector<Executor*> able;
  std::ranges::copy_if(executors, std::back_inserter(able),
                       [&](const Executor* executor) { return tile_bytes(executor) == tile_bytes(executors[0]); });

  const std::vector<Tile> bricks = lay_bricks(pair.working_grid().size, pair.settings.bricks);
  std::vector<std::unique_ptr<Executor>> twins;
  const Int3 moving = pair.sampling.moving.working(pair.moving.usable_grid()).size;
  for (Executor* executor : std::vector(able)) {
    if (!takes_two_bricks(*executor, bricks, moving, pair.settings)) continue;
    if (twins.emplace_back(executor->make_twin())) able.push_back(twins.back().get());
  }
  // Three probes a brick are a twentieth of its work at most.
  const double search_share = 0.2 / double(bricks.size() + 1);
  BrickPlan plan =
      plan_bricks(pair, search_ring_axis(pair, 3 * bricks.size(), *able[0], progress.part(0, search_share)));
  run_pilot(pair, *able[0], plan);
  GuidanceReport& guidance = report.guidance;
  if (!guidance.bodies.empty()) refine_bodies(pair, plan, *able[0], guidance.bodies);
  plan.bodies = guidance.bodies;
  Decisions& decisions = report.decisions;
  decisions.block_levels += plan.steps.whole_level;
  // What the overview did of these is replaced by what the bricks do.
  decisions.rings_removed = decisions.precision_fit = false;
  decisions.detail_weight = 0;
  decisions.tiles = std::ssize(bricks);
  decisions.tile = bricks.front().core.size;
  BrickWriter writer(pair, outputs);
  // A CPU takes far longer to compute than to read.
  BrickFeed feed(pair, bricks, able[0]->shares_host_memory() ? 0 : pair.settings.bricks.most_bytes_ahead);
  Quality quality;
  const auto job = [&](std::size_t index, Executor& executor, const Progress& own,
                       const std::function<void()>& await_turn) {
    const FittedBrick fitted = fit_brick(feed.pair_for(index), plan, bricks[index], outputs.sinks(), executor, own);
    await_turn();
    feed.look_ahead_from(index);
    report.statistics.add(writer.write(bricks[index], fitted));
    quality.add(fitted.assessment.quality);
    describe_steps(fitted.fit, decisions);
    guidance.landmark_misses.resize(fitted.landmark_misses.size(), kMissing);
    std::ranges::transform(fitted.landmark_misses, guidance.landmark_misses, guidance.landmark_misses.begin(),
                           [](double here, double elsewhere) { return std::isnan(here) ? elsewhere : here; });
    own(1);
  };
  run_in_turn(able, bricks.size(), job, progress.part(search_share, 1));
  quality.state_in(report);
  for (const std::unique_ptr<Executor>& twin : twins) {
    if (twin && twin->id() == executors[0]->id()) executors[0]->add_to_peak(twin->peak_memory());
  }
}

}  // namespace volmatch
