#include "core/registration/detail/detail.h"

#include "core/compute/filters.h"
#include "core/registration/detail/detail_stages.h"
#include "core/registration/refine/refinement.h"
#include "core/registration/terms/data_terms.h"
#include "core/registration/warp/dilation_stages.h"

namespace volmatch {
namespace {

/// The field between two images that are nearly aligned.
Floats match_detail(const Problem& problem, const Floats& fixed, const Floats& moving, const Floats& detail_weight,
                    float same_modality) {
  const ImagePair& pair = problem.images;
  Executor& executor = pair.device();
  const Tuning& tuning = pair.tuning;
  const Int3 size = fixed.size();
  // The shapes are known to differ here, so less is put down to shading.
  const WideModel wide{same_modality, tuning.shading / 2};
  Floats detail = Floats::zeros(executor, size, 3), gains;
  for (int step = 0; step < tuning.detail_steps; ++step) {
    const Floats first = step == 0 ? fixed.shared() : warp_within(fixed, detail, -0.5F);
    const Floats second = step == 0 ? moving.shared() : warp_within(moving, detail, 0.5F);
    // Gains change slowly.
    if (step % 2 == 0) {
      gains = {};
      gains = fit_gains(pair, 0, halve(cell_moments(first, second)), halved(size), wide);
    }
    step_detail(first, second, gains, detail_weight, tuning, detail);
    problem.motion.project(detail);
  }
  return detail;
}

}  // namespace

int detail_level(Int3 size, const Tuning& tuning) { return int(float(count(size)) > tuning.most_detail_voxels); }

void step_detail(const Floats& first, const Floats& second, const Floats& gains, const Floats& detail_weight,
                 const Tuning& tuning, const Floats& detail) {
  Executor& executor = detail.executor();
  const Int3 size = detail.size();
  const auto smoothed_forces = [&](Slices slices) {
    const Slab<float> forces(executor, size, 4, slices);
    executor.run(pairs_of(size), slices,
                 DetailForce{first, second, gains, detail_weight, tuning.detail_residual_damping, forces});
    return Slab<float>(smooth(forces.held(), 1), slices.first, size.z);
  };
  replace_slabs(detail, kDetailShape.slabs.cut(size, 1), [&](Slices slices) {
    const Slab<float> dilation = make_slab<MeasureDilation>(executor, size, 1, slices.grown(1, size.z), detail);
    return make_slab<StepDetail>(executor, size, 3, slices, detail, smoothed_forces(slices.grown(1, size.z)), dilation,
                                 tuning.detail_pressure, tuning.detail_rate, tuning.detail_damping,
                                 tuning.longest_detail_step, tuning.detail_diffusion, tuning.steepest_detail);
  });
}

float add_detail(const Problem& problem, const Floats& structure, float same_modality, int level,
                 Deformation& deformation) {
  const ImagePair pair = problem.images.first_channel();
  const Tuning& tuning = pair.tuning;
  const Floats roughness = smooth(halve(roughness_of(pair, deformation.field.nodes)), 2);
  const Floats detail_weight = make_image<WeighDetail>(roughness.executor(), roughness.size(), 1, roughness,
                                                       float(weighted_mean(roughness, structure)),
                                                       tuning.detail_roughness * std::sqrt(problem.smoothness));
  const auto mean = float(weighted_mean(detail_weight, structure));
  if (mean < tuning.least_detail_weight) return 0;

  Floats composed;
  TilePass(pair, 0, kDetailShape, deformation).run(deformation, [&](PairTile& tile) {
    const Floats fixed = tile.fixed_cubic(), moving = tile.warp_cubic();
    tile.release_images();
    const Floats freedom =
        make_image<SpareSqueezed>(pair.device(), tile.nodes.size(), 1, tile.nodes,
                                  upsample(pair.tiler().fetch(detail_weight, tile.box.coarser(2)), tile.nodes.size()),
                                  tuning.squeezed_determinant);
    if (const Floats guidance = TileEnergy(problem.guides(), tile, {}).linearise())
      pair.device().run(freedom.size(), SpareGuided{guidance, tuning.guided_curvature, freedom});
    Floats detail = match_detail(problem, fixed, moving, freedom, same_modality);
    // Following the detail toward each image, and then the nodes, adds them up but for the nodes' curvature.
    Floats own = level > 0 ? combine(halve(detail, 0.5F), 1, tile.nodes, 1) : add_coarse(detail, tile.nodes, 2);
    detail = {};
    if (level == 0) own = smooth_partly(own, tuning.kink_smoothing);
    pair.tiler().keep_core(composed, pair.fixed.size(level), own, tile.coarser(level));
  });
  deformation.field = {std::move(composed), level};
  return mean;
}

}  // namespace volmatch
