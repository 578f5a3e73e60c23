#include "core/registration/refinement.h"

#include <utility>

#include "core/image_ops.h"
#include "core/stages/evidence_stages.h"
#include "core/stages/field_stages.h"
#include "core/tune.h"

namespace volmatch {
namespace {

Floats gather_evidence(const ImagePair& pair, int level, const Descriptors& fixed_descriptors,
                       const Deformation& deformation) {
  Executor& executor = pair.executor();
  const Level& fixed = pair.fixed[level];
  const Level& moving = pair.moving[level];
  const Int3 nodes = halved(fixed.grid.size);
  const Floats warped = pair.warp(deformation, level);
  const Descriptors warped_descriptors = describe(warped, moving);
  const Floats from_descriptors =
      make_image<DescriptorEvidence>(executor, nodes, Evidence::kChannels, fixed_descriptors, warped_descriptors,
                                     tune("d_weight", 5), tune("d_small", 8));
  const Floats moments = smooth(make_image<CellMoments>(executor, nodes, CellMoments::kChannels, fixed.image, warped),
                                int(tune("i_window", 1) + 0.5));
  const float floor = tune("i_floor", 0.3);
  return make_image<IntensityEvidence<false>>(executor, nodes, Evidence::kChannels, fixed.image, warped, moments,
                                              floor * fixed.contrast, floor * moving.contrast, tune("i_weight", 0.3),
                                              tune("i_mismatch", 0.3), from_descriptors);
}

Floats solve_step(Floats evidence, const Floats& field, float smoothness) {
  Executor& executor = field.executor();
  const Int3 nodes = field.size();
  const Floats stiffness = make_image<NodeStiffness>(executor, nodes, 1, field, smoothness * tune("elastic", 0.5),
                                                     smoothness * tune("plastic", 0.1), tune("strain", 0.05),
                                                     tune("crushed", 0.3), tune("hardening", 10));
  Floats detail;
  if (tune("detrend", 0) > 0)
    detail =
        combine(field, 1, redouble(smooth(halve(field), int(tune("t_smooth", 4) + 0.5)), nodes), -tune("detrend", 0));
  const Floats system = make_image<PrepareStep>(executor, nodes, Evidence::kChannels, evidence, detail ? detail : field,
                                                stiffness, tune("curv", 1), tune("damping", 0.005));
  evidence = {};
  Floats step = Floats::zeros(executor, nodes, 3);
  Floats earlier = Floats::zeros(executor, nodes, 3);
  const float kSlowestDecay = tune("rho", 0.98);
  float extrapolation = 1;
  for (int sweep = 0; sweep < tune("sweeps", 16); ++sweep) {
    earlier =
        std::exchange(step, make_image<RelaxStep>(executor, nodes, 3, system, stiffness, step, earlier, extrapolation));
    extrapolation = 1 / (1 - squared(kSlowestDecay) * (sweep == 0 ? 0.5F : extrapolation / 4));
  }
  return step;
}

}  // namespace

void refine_field(const ImagePair& pair, int level, int steps, float smoothness, Deformation& deformation,
                  const Progress& progress) {
  deformation.field = std::move(deformation.field).on_level(level + 1, pair.fixed);
  Floats& field = deformation.field.nodes;
  const Descriptors fixed_descriptors = pair.describe_fixed(level);
  Floats previous;
  for (int index = 0; index < steps; ++index) {
    Floats evidence =
        smooth(gather_evidence(pair, level, fixed_descriptors, deformation), int(tune("e_smooth", 0) + 0.5));
    const Floats step = smooth(solve_step(std::move(evidence), field, smoothness), int(tune("s_smooth", 1) + 0.5));
    Floats reached = make_image<TakeStep>(pair.executor(), field.size(), 3, field, step, tune("longest", 0.5));
    // Noise adds curvature that is not there, so steps fall short. Momentum makes up for it.
    const float momentum = index + 1 < steps ? tune("momentum", 0.2) : 0;
    Floats ahead = combine(reached, 1 + momentum, previous ? previous : field, -momentum);
    field = std::move(ahead);
    previous = std::move(reached);
    progress(double(index + 1) / steps);
  }
  field = smooth(std::move(field), int(tune(level ? "f_smooth1" : "f_smooth", 0) + 0.5));
}

Affine refine_linear(const ImagePair& pair, int level, int steps, Model model, Affine linear) {
  const Descriptors fixed_descriptors = pair.describe_fixed(level);
  for (int index = 0; index < steps; ++index) {
    linear = linear * fit_to_evidence(gather_evidence(pair, level, fixed_descriptors, {linear}),
                                      pair.fixed.grid(level + 1), model);
  }
  return linear;
}

}  // namespace volmatch
