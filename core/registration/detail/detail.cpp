#include "core/registration/detail/detail.h"

#include "core/compute/filters.h"
#include "core/registration/detail/detail_stages.h"
#include "core/registration/refine/refinement.h"
#include "core/registration/terms/data_terms.h"

namespace volmatch {
namespace {

/// For each node of the tile: how freely the detail may move there, from 0 to 1. `windows` are the smoothed CellMoments
/// of its images, and `detail_weight` is that of the whole pair.
Floats freedom_in(const Problem& problem, PairTile& tile, const Floats& windows, const Floats& detail_weight) {
  const ImagePair& pair = problem.images;
  Executor& executor = pair.device();
  const Floats correspondence =
      smooth(make_image<MeasureCorrespondence>(executor, windows.size(), 1, windows, intensity_model(pair, 0)), 1);
  Floats freedom = upsample(
      make_image<SpareUnmatched>(executor, windows.size(), 1, pair.tiler().fetch(detail_weight, tile.box.coarser(2)),
                                 correspondence, pair.tuning.detail_evidence),
      tile.nodes.size());
  if (const Floats guidance = TileEnergy(problem.guides(), tile, {}).linearise())
    executor.run(freedom.size(), SpareGuided{guidance, pair.tuning.guided_curvature, freedom});
  return freedom;
}

/// The field between the tile's images, which its nodes have nearly aligned.
Floats match_detail(const Problem& problem, PairTile& tile, const Floats& detail_weight, float same_modality) {
  const ImagePair& pair = problem.images;
  Executor& executor = pair.device();
  const Tuning& tuning = pair.tuning;
  const Floats fixed = tile.fixed_cubic(), moving = tile.warp_cubic();
  tile.release_images();
  const Int3 size = fixed.size();
  // The shapes are known to differ here, so less is put down to shading.
  const WideModel wide{same_modality, tuning.shading / 2};
  // Evening out the changes of volume that labels or landmarks have asked for would undo their match.
  DetailCells cells{.dilation = problem.guides().empty()
                                    ? make_image<MeasurePressure>(executor, tile.nodes.size(), 1, tile.nodes, 0.0F)
                                    : Floats::zeros(executor, tile.nodes.size())};
  Floats detail = Floats::zeros(executor, size, 3);
  for (int step = 0; step < tuning.detail_steps; ++step) {
    const Floats first = step == 0 ? fixed.shared() : warp_within(fixed, detail, -0.5F);
    const Floats second = step == 0 ? moving.shared() : warp_within(moving, detail, 0.5F);
    // Gains change slowly.
    if (step % 2 == 0) {
      cells.gains = {};
      const Floats windows = halve(cell_moments(first, second));
      cells.gains = fit_gains(pair, 0, windows, halved(size), wide);
      if (step == 0) cells.freedom = freedom_in(problem, tile, windows, detail_weight);
    }
    step_detail(first, second, cells, tuning, detail);
    problem.motion.project(detail);
  }
  return detail;
}

}  // namespace

int detail_level(Int3 size, const Tuning& tuning) { return int(float(count(size)) > tuning.most_detail_voxels); }

void step_detail(const Floats& first, const Floats& second, const DetailCells& cells, const Tuning& tuning,
                 const Floats& detail) {
  Executor& executor = detail.executor();
  const Int3 size = detail.size();
  const auto smoothed_forces = [&](Slices slices) {
    const Slab<float> forces(executor, size, 4, slices);
    executor.run(pairs_of(size), slices,
                 DetailForce{first, second, cells.gains, cells.freedom, tuning.detail_residual_damping, forces});
    return Slab<float>(smooth(forces.held(), 1), slices.first, size.z);
  };
  replace_slabs(detail, kDetailShape.slabs.cut(size, 1), [&](Slices slices) {
    const Slab<float> dilation(executor, size, 1, slices.grown(1, size.z));
    executor.run(pairs_of(size), slices.grown(1, size.z), AddDilations{detail, cells.dilation, dilation});
    return make_slab<StepDetail>(executor, size, 3, slices, detail, smoothed_forces(slices.grown(1, size.z)), dilation,
                                 tuning.detail_pressure, tuning.detail_rate, tuning.detail_damping,
                                 tuning.longest_detail_step, tuning.detail_diffusion);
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
    Floats detail = match_detail(problem, tile, detail_weight, same_modality);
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
