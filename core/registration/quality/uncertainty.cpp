#include "core/registration/quality/uncertainty.h"

#include <numbers>

#include "core/compute/filters.h"
#include "core/registration/quality/uncertainty_stages.h"
#include "core/registration/terms/data_terms.h"

namespace volmatch {
namespace {

/// The voxels of level 2 that a mean on `level` rests on: the inverse of the sum of `halve`'s squared weights.
double voxels_in_mean(int level, Int3 size) {
  const Double3 sides = lesser(Double3::all(1.75 * (1 << level) / 4), size.as<double>());
  return sides.x * sides.y * sides.z;
}

/// Half an octave of waves around `frequency`, in radians for each voxel of level 2.
WaveBand band_around(double frequency, const Penalty& penalty, Int3 size) {
  if (frequency * greatest(size) < std::numbers::pi) return {};
  double density = std::pow(frequency, 3) * std::numbers::ln2 / 2 / (2 * squared(std::numbers::pi));
  // Along an axis that is too short for them, the one wave that is constant stands for all.
  for (int axis = 0; axis < 3; ++axis) density *= greater(1.0, std::numbers::pi / (2 * frequency * size[axis]));
  return {density, penalty.bending * std::pow(frequency, 4) + penalty.stretching * squared(frequency)};
}

/// The covariance of the displacements on level 3.
Floats sum_bands(const Evidence& evidence, bool has_field, const Tuning& tuning) {
  Executor& store = evidence.equations.executor();
  const Int3 size = evidence.equations.size();
  std::vector<Floats> levels;
  for (const Floats* finer = &evidence.equations; levels.empty() || count(finer->size()) > 1; finer = &levels.back()) {
    // On a grid of a few voxels, those at the faces weigh far too much to tell the noise.
    const bool tells_noise = levels.empty() || greatest(finer->size()) >= 8;
    const auto independent =
        tells_noise ? float(evidence.noise_factor * voxels_in_mean(2 + int(levels.size()), size)) : 0;
    levels.push_back(halve(make_image<MeasureNoise>(store, finer->size(), kEvidenceChannels, *finer, levels.empty(),
                                                    evidence.shares, independent)));
  }
  const Floats totals = channel_sums(levels.front());

  // A linear map has about three times the variance of its shift, on average over the volume.
  Floats covariance = Floats::zeros(store, Int3::all(1), 6);
  store.run(covariance.size(), AddBandErrors{levels.back(),
                                             totals,
                                             {{3 / double(count(size)), 1e-30}},
                                             0,
                                             squared(0.1 * 4 * greatest(size) / evidence.unit),
                                             covariance});
  for (int index = int(levels.size()) - 1; index >= 0; --index) {
    if (index + 1 < std::ssize(levels)) covariance = upsample(covariance, levels[index].size());
    if (!has_field) continue;
    AddBandErrors stage{levels[index], totals, {}, tuning.unseen_motion_share * evidence.unseen_factor, 0, covariance};
    // The finest level also stands for the waves that are too short for its own grid.
    for (int band = 0; band < (index == 0 ? AddBandErrors::kMostBands : 2); ++band)
      stage.bands[band] = band_around(1.17 * std::pow(2, band / 2.0 - index - 1), evidence.penalty, size);
    store.run(covariance.size(), stage, 4);
  }
  return covariance;
}

/// What lies between thick slices was never measured. The error from that is alike over wide areas, so the residuals
/// do not show it. `voxel` has the sides of the image's working voxel as its columns.
Symmetric<double> between_slices(const Pyramid& image, const Mat3<double>& voxel, const Tuning& tuning) {
  const Double3 gaps = greater(Double3::all(1) / image.sampling().stretch - 1.0, Double3{}) * tuning.slice_error;
  return Symmetric<double>::along(voxel, gaps * gaps);
}

}  // namespace

Evidence gather_evidence(const ImagePair& pair, const Deformation& deformation, float stiffness) {
  const Tuning& tuning = pair.tuning;
  const float edge_weight = tuning.diffusion_weight + tuning.total_variation_weight / tuning.yield_strain;
  Evidence evidence{.unit = 4, .penalty = {.stretching = stiffness * tuning.coarse_stiffness * edge_weight}};
  TilePass(pair, 1, kLinearisingShape, deformation).run(deformation, [&](PairTile& tile) {
    pair.tiler().keep_core(evidence.equations, pair.fixed.size(2), linearise(pair, tile).equations, tile.coarser(1));
  });
  return evidence;
}

PredictedErrors predict_errors(const ImagePair& pair, const Evidence& evidence, const Deformation& deformation) {
  const Floats covariance = sum_bands(evidence, bool(deformation.field.nodes), pair.tuning);
  const Mat3<double> voxel = deformation.linear.linear * pair.fixed.grid(0).physical_from_index.linear;
  const Symmetric<double> of_slices =
      between_slices(pair.fixed, voxel, pair.tuning) +
      between_slices(pair.moving, pair.moving.grid(0).physical_from_index.linear, pair.tuning);
  Executor& store = covariance.executor();
  PredictedErrors errors{.axes = {store, covariance.size(), 3}, .covariance = {store, covariance.size(), 6}};
  errors.length = make_image<ErrorsInSpace>(
      store, covariance.size(), 1, covariance, (voxel * double(evidence.unit)).transposed().as<float>(),
      Symmetric<float>{of_slices.diagonal.as<float>(), of_slices.mixed.as<float>()}, errors.covariance, errors.axes);
  return errors;
}

std::optional<Double3> unmeasured_direction(const Symmetric<double>& covariance) {
  constexpr double kLeastVoxels = 0.5, kLeastRatio = 5;
  const PrincipalAxes<double> principal = principal_axes(covariance.full());
  const double largest = greatest(principal.values);
  if (!(largest > squared(kLeastVoxels) && largest > squared(kLeastRatio) * least(principal.values))) return {};
  const Double3 axis = principal.axes[greatest_axis(principal.values)];
  return greatest(axis) >= -least(axis) ? axis : -axis;
}

}  // namespace volmatch
