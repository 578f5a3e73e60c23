#include "core/registration/pose/pose_scorer.h"

#include "core/compute/filters.h"
#include "core/registration/pose/scoring_stages.h"

namespace volmatch {

static_assert(PoseScorer::kPointsInGroup == ScorePoints::kGroup);

PoseScorer::PoseScorer(const Floats& points, const Extent& body, const Floats& features, const Grid& cells)
    : body_(body),
      cells_(cells),
      features_(make_image<PackFeatures, PackedFeature>(features.executor(), cells.size + 2, 1, features)),
      points_(Tiler::move_to(features.executor(), points)) {}

PoseScorer::~PoseScorer() = default;

void PoseScorer::climb(std::span<ScoredPose> poses, std::span<const double> steps, bool turns) const {
  const Int3 each{int(poses.size()), 1, 1};
  const Image<Climb::Choice> choices(executor(), each);
  const Image<Trial> trials(executor(), {each.x * Climb::kTrials, 1, 1});
  const Image<PointSums> room(executor(), {trials.size().x, points_.size().x / ScorePoints::kGroup, 1});
  const Climb climb{
      cells_.index_from_physical(), body_.middle, body_.radius(), turns, poses.data(), choices.data(), trials.data()};
  const auto score = [&](int wanted) -> View<const PointSums> {
    const Int3 size{wanted, room.size().y, 1};
    executor().run(size, ScorePoints{features_, points_, trials.data(), {room.data(), size}}, 4 * ScorePoints::kGroup);
    return {room.data(), size};
  };
  executor().run(each, StartClimb{climb});
  for (const double step : steps) {
    executor().run(each, TrySteps{climb, score(each.x), step * cell()});
    executor().run(each, JoinSteps{climb, score(trials.size().x), step * cell()});
  }
  executor().run(each, TrySteps{climb, score(each.x), 0});
}

}  // namespace volmatch
