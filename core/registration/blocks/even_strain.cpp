#include "core/registration/blocks/even_strain.h"

#include <utility>

#include "core/compute/filters.h"
#include "core/registration/motion/linear_fit.h"
#include "core/registration/motion/linear_stages.h"
#include "core/registration/refine/linear_refinement.h"
#include "core/registration/terms/similarity.h"

namespace volmatch {
namespace {

/// The centre and the covariance of what is brighter than air.
struct Shape {
  Double3 centre;
  Mat3<double> covariance{{}, {}, {}};
};

Shape shape_of(const Pyramid& image, const Affine& map, const Tuning& tuning) {
  const int level = image.first_level_within(tuning.most_shape_voxels);
  const Grid grid = image.grid(level);
  const std::vector<float> values = image.whole(level).download();
  double total = 1e-30;
  Double3 first;
  Mat3<double> second{{}, {}, {}};
  auto value = values.begin();
  for (int row = 0; row < grid.size.y * grid.size.z; ++row) {
    for (Int3 voxel{0, row % grid.size.y, row / grid.size.y}; voxel.x < grid.size.x; ++voxel.x) {
      const double mass = *value++ - image.air();
      if (!(mass > 0)) continue;
      const Double3 at = voxel.as<double>();
      total += mass;
      first += at * mass;
      second = second + Mat3<double>{at * at.x, at * at.y, at * at.z} * mass;
    }
  }
  const Double3 mean = first / total;
  const Mat3<double> in_voxels =
      second * (1 / total) - Mat3<double>{mean * mean.x, mean * mean.y, mean * mean.z} + Mat3<double>{} * (1.0 / 12);
  const Affine placed = map * grid.physical_from_index;
  return {placed(mean), placed.linear * in_voxels * placed.linear.transposed()};
}

/// Of a positive definite matrix (Denman and Beavers, 1976).
Mat3<double> square_root(const Mat3<double>& matrix) {
  const double scale = matrix.x.x + matrix.y.y + matrix.z.z;
  Mat3<double> root = matrix * (1 / scale), inverse;
  for (int round = 0; round < 20; ++round)
    inverse = (inverse + std::exchange(root, (root + inverse.inverse()) * 0.5).inverse()) * 0.5;
  return root * std::sqrt(scale);
}

/// The pure stretch, after `start`, that gives the fixed subject the moving one's shape.
Affine stretch_between_shapes(const ImagePair& pair, const Affine& start) {
  const Shape from = shape_of(pair.fixed, start, pair.tuning), to = shape_of(pair.moving, {}, pair.tuning);
  const Mat3<double> root = square_root(from.covariance);
  const Mat3<double> stretch = root.inverse() * square_root(root * to.covariance * root) * root.inverse();
  return Affine{stretch, to.centre - stretch * from.centre} * start;
}

}  // namespace

std::optional<Affine> large_even_strain(const Problem& problem, const Deformation& matched) {
  const ImagePair& pair = problem.images;
  const Affine& start = problem.motion.start();
  const Tuning& tuning = pair.tuning;
  const int level = pair.fixed.first_level_within(tuning.most_even_strain_voxels);
  const Floats differences = compare_images(pair, matched, level);
  const Floats pull =
      make_image<PullByGain>(differences.executor(), differences.size(), NormalEquations::kChannels,
                             smooth(differences, 1), matched.field.on_level(level + 1, pair.fixed).nodes);
  const Affine change = fit_linear(pull, pair.fixed.grid(level + 1), 0, Model::kAffine);

  std::optional<Affine> best;
  double best_gain = tuning.even_strain_gain * Agreement::of(differences).gain();
  const auto consider = [&](const Affine& guess) {
    const Affine affine = refine_linear(problem, level + 1, Model::kAffine, tuning.coarse_linear_iterations, guess);
    const double gain = measure_agreement(pair, {affine}, level).gain();
    if (gain < best_gain) return;
    best = affine, best_gain = gain;
  };
  if (is_large_strain(change.linear, tuning)) consider(matched.linear * change);
  // Where no block has found its match, the outlines may still tell. Those of two different views do not.
  const Affine stretched = stretch_between_shapes(pair, start);
  if (!best && is_large_strain((stretched * start.inverse()).linear, tuning)) {
    const double gain = measure_agreement(pair, {stretched}, level + 1).gain();
    if (gain > measure_agreement(pair, {matched.linear}, level + 1).gain()) consider(stretched);
  }
  return best;
}

}  // namespace volmatch
