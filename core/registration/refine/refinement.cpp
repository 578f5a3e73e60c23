#include "core/registration/refine/refinement.h"

#include <utility>

#include "core/compute/filters.h"
#include "core/registration/quality/similarity.h"
#include "core/registration/refine/data_term_stages.h"
#include "core/registration/refine/solver_stages.h"

namespace volmatch {
namespace {

// The weights of the terms that are minimised. docs/accuracy.md says how they were chosen.
constexpr float kDescriptorWeight = 3;
constexpr float kSmallResidual = 8;
constexpr float kIntensityWeight = 4;
constexpr float kIntensityNoiseFloor = 0.3F;
constexpr float kLeastMismatch = 0.3F;
constexpr float kElastic = 0.25F;
constexpr float kPlastic = 0.9F;
constexpr float kSmallStrain = 0.05F;
constexpr float kCrushedDeterminant = 0.4F;
constexpr float kHardening = 60;

Floats linearise(const ImagePair& pair, int level, const Descriptors& fixed_descriptors,
                 const Deformation& deformation) {
  Executor& executor = pair.executor();
  const Level& fixed = pair.fixed[level];
  const Level& moving = pair.moving[level];
  const Int3 nodes = halved(fixed.grid.size);
  const Floats warped = pair.warp(deformation, level);
  const Floats from_descriptors = [&] {
    const Descriptors warped_descriptors = describe(warped, moving);
    return make_image<DescriptorTerm>(executor, nodes, NormalEquations::kChannels, fixed_descriptors,
                                      warped_descriptors, kDescriptorWeight, kSmallResidual);
  }();
  const Floats moments =
      smooth(make_image<CellMoments>(executor, nodes, CellMoments::kChannels, fixed.image, warped), 2);
  return make_image<IntensityTerm<false>>(executor, nodes, NormalEquations::kChannels, fixed.image, warped, moments,
                                          kIntensityNoiseFloor * fixed.contrast, kIntensityNoiseFloor * moving.contrast,
                                          kIntensityWeight, kLeastMismatch, from_descriptors);
}

/// The field without most of its wide average. Holding only this together lets an even strain cost little.
Floats without_trend(const Floats& field) {
  return combine(field, 1, redouble(smooth(halve(field), 4), field.size()), -0.9F);
}

Floats solve_step(Floats equations, const Floats& field, float stiffness) {
  constexpr float kDamping = 0.005F;
  constexpr int kSweeps = 10;
  constexpr float kSlowestDecay = 0.98F;  // Of the errors that the sweeps aim at. Coarser levels take the slower ones.
  Executor& executor = field.executor();
  const Int3 nodes = field.size();
  const Floats bonds = make_image<NodeStiffness>(executor, nodes, 1, field, stiffness * kElastic, stiffness * kPlastic,
                                                 kSmallStrain, kCrushedDeterminant, kHardening);
  const Floats system = make_image<PrepareStep>(executor, nodes, NormalEquations::kChannels, equations,
                                                without_trend(field), bonds, kDamping);
  equations = {};
  Floats step = Floats::zeros(executor, nodes, 3);
  Floats earlier = Floats::zeros(executor, nodes, 3);
  float extrapolation = 1;
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    earlier =
        std::exchange(step, make_image<RelaxStep>(executor, nodes, 3, system, bonds, step, earlier, extrapolation));
    extrapolation = 1 / (1 - squared(kSlowestDecay) * (sweep == 0 ? 0.5F : extrapolation / 4));
  }
  return step;
}

}  // namespace

void refine_field(const ImagePair& pair, int level, float smoothness, Deformation& deformation,
                  const Progress& progress) {
  constexpr int kSteps = 8;
  constexpr float kLongestStep = 0.5F;
  // Noise adds curvature that is not there, so steps fall short. Momentum makes up for it.
  constexpr float kMomentum = 0.2F;
  deformation.field = std::move(deformation.field).on_level(level + 1, pair.fixed);
  Floats& field = deformation.field.nodes;
  const Descriptors fixed_descriptors = pair.describe_fixed(level);
  Floats previous;
  for (int index = 0; index < kSteps; ++index) {
    Floats equations = smooth(linearise(pair, level, fixed_descriptors, deformation), 1);
    const Floats step = smooth(solve_step(std::move(equations), field, smoothness * deformation.stiffness), 1);
    Floats reached = make_image<TakeStep>(pair.executor(), field.size(), 3, field, step, kLongestStep);
    const float momentum = index + 1 < kSteps ? kMomentum : 0;
    field = combine(reached, 1 + momentum, previous ? previous : field, -momentum);
    previous = std::move(reached);
    progress(double(index + 1) / kSteps);
  }
}

float choose_stiffness(const ImagePair& pair, const Deformation& deformation) {
  // Block matches between two scans of one subject have about the first roughness, between two subjects the second.
  constexpr double kSmooth = 0.32, kRough = 0.52;
  const int level = deformation.field.level - 1;
  const Floats equations = smooth(linearise(pair, level, pair.describe_fixed(level), deformation), 1);
  const std::vector<double> sums = sum_channels(make_image<WeighRoughness>(
      pair.executor(), equations.size(), 2, without_trend(deformation.field.nodes), equations));
  const double roughness = sums[0] > 0 ? sums[1] / sums[0] : 0;
  return float(1 / (1 + 4 * clamped((roughness - kSmooth) / (kRough - kSmooth), 0.0, 1.0)));
}

Affine refine_linear(const ImagePair& pair, int level, int steps, Model model, const Affine& start) {
  Affine linear = start;
  {
    const Descriptors fixed_descriptors = pair.describe_fixed(level);
    for (int index = 0; index < steps; ++index) {
      linear =
          linear * fit_linear(linearise(pair, level, fixed_descriptors, {linear}), pair.fixed.grid(level + 1), model);
    }
  }
  if (level == 0) return linear;
  // Coarse images can be ruled by what does not move with the subject, such as a scanner's rings. Finer ones tell.
  const Descriptors finer = pair.describe_fixed(level - 1, 1);
  const auto gain = [&](const Affine& map) {
    return Agreement::of(compare_descriptors(finer, pair.describe_moving({map}, level - 1, 1), 2)).gain();
  };
  return gain(linear) > gain(start) ? linear : start;
}

}  // namespace volmatch
