#include "core/registration/large/ring_search.h"

#include "core/registration/rings/ring_axis.h"

namespace volmatch {
namespace {

/// The point that is nearest to where several probes see the axis. A probe knows its direction far better than its
/// distance. Places are in the frame of the guess.
class Bearings {
 public:
  void add(Double3 probe, double side, Double3 axis) {
    const Double3 across{probe.y - axis.y, axis.x - probe.x, 0};
    const double near = squared(side) / 16;
    const Mat3<double> weights = (Mat3<double>{across * across.x, across * across.y, {}} + Mat3<double>{} * near) *
                                 squared(1 / (dot(across, across) + squared(side)));
    normal_ = normal_ + weights;
    pull_ += weights * Double3{axis.x, axis.y, 0};
  }
  std::optional<Double3> meeting_point() const {
    return normal_.determinant() > 0 ? std::optional(normal_.inverse() * pull_) : std::nullopt;
  }

 private:
  Mat3<double> normal_{{}, {}, {}};
  Double3 pull_;
};

}  // namespace

std::optional<Affine> search_ring_axis(const LargePair& pair, std::size_t most_probes, Executor& executor,
                                       const Progress& progress) {
  const RegistrationSettings& settings = pair.settings;
  if (!may_share_rings(*pair.overview.plan.stiffness, settings.tuning)) return {};
  const std::size_t probes = lesser(most_probes, pair.overview.matched_places.size());
  const auto probe_all = [&](const std::optional<Affine>& axis, const Progress& own, const auto& look) {
    for (std::size_t index = 0; index < probes; ++index) {
      probe(pair, axis, axis ? Step::kRings : Step::kRefinement, pair.overview.matched_places[index], executor, look);
      own.step(index, probes)(1);
    }
  };
  std::vector<PartDirections> parts;
  probe_all(std::nullopt, progress.part(0, 0.3), [&](const ImagePair& images, const Fit& fit) {
    parts.push_back(PartDirections::of(images, fit.deformation));
  });
  const std::optional<Affine> guess = guess_ring_axis(pair.working_grid(), parts, settings.tuning);
  if (!guess) return {};

  // Each fits the rings that it holds, which proves them and tells their direction more closely.
  Bearings bearings;
  probe_all(guess, progress.part(0.3, 1), [&](const ImagePair& images, const Fit& fit) {
    const Grid grid = images.fixed.grid(0);
    if (fit.rings)
      bearings.add((*guess)(grid.centre()), greatest(grid.size), guess->offset - fit.rings->from_physical.offset);
  });
  const std::optional<Double3> axis = bearings.meeting_point();
  return axis ? std::optional(Affine{guess->linear, guess->offset - *axis}) : std::nullopt;
}

}  // namespace volmatch
