#include "core/registration/pose/feature_image.h"

#include "core/compute/filters.h"
#include "core/geometry/interpolate.h"
#include "core/registration/pose/drawing_stages.h"
#include "core/registration/pose/orientation_stages.h"

namespace volmatch {
namespace {

/// The running sums within runs of so many values.
Floats accumulate_runs(Executor& executor, const float* values, int length, int stride, int run) {
  Floats sums(executor, {run, divide_up(length, run), 1});
  executor.run({sums.size().y, 1, 1}, AccumulateRuns{values, length, stride, sums}, run);
  return sums;
}

/// What uneven lighting adds to the central differences. It would tilt every faint gradient toward the light.
Floats shading_of(const Floats& image, float air, const Tuning& tuning) {
  Executor& executor = image.executor();
  const Int3 cells = halved(image.size());
  const Floats sums = smooth(halve(make_image<WeighSlopes>(executor, cells, 4, image, air)), tuning.sharpening_passes);
  return upsample(upsample(make_image<MeanSlope>(executor, sums.size(), 3, sums), cells), image.size());
}

}  // namespace

Floats orientation_features(const Floats& sharp, const Grid& grid, bool pools, float air, float outline_coherence,
                            const Tuning& tuning) {
  Executor& executor = sharp.executor();
  const Floats image = smooth(sharp, 1);
  const Floats sums = channel_sums(make_image<MeasureGradient>(executor, grid.size, 2, image));
  const Mat3<double> axes = grid.physical_from_index.linear * Mat3<double>::diagonal(Double3::all(1) / grid.spacing());
  Floats values =
      make_image<OrientGradient>(executor, grid.size, kFeatureChannels, image, shading_of(image, air, tuning),
                                 axes.inverse().transposed().as<float>(), sums, tuning.orientation_floor, air);
  values = pools ? halve(values) : smooth(values, 1);
  return make_image<SharpenFeatures>(executor, values.size(), kFeatureChannels, values,
                                     smooth(values, tuning.sharpening_passes), tuning.thin_weight, outline_coherence);
}

FeatureImage::FeatureImage(const Pyramid& pyramid, double cell, const Tuning& tuning) : volume_(pyramid.grid(0)) {
  // Gradients are taken at half a cell, so that a cell's feature is the mean of several.
  const double spacing = pyramid.spacing();
  const bool pools = cell >= 1.5 * spacing;
  const double voxel = greater(pools ? cell / 2 : cell, spacing);
  const int level = int(std::log2(voxel / spacing));
  const Double3 stretch = greater(Double3::all(voxel) / pyramid.grid(level).spacing(), Double3::all(1));
  const Grid fine = pyramid.grid(level).scaled(stretch);
  const Resampling resampling(pyramid.size(level), stretch, {{}, fine.size});
  Executor& executor = pyramid.tiler().place_for(kFeatureBytes * fine.voxels() + 16 * count(pyramid.size(level)));
  values_ = orientation_features(resampling(Tiler::crop_to(executor, pyramid.whole(level), resampling.needed())), fine,
                                 pools, pyramid.air(), tuning.most_coherence, tuning);
  grid_ = pools ? fine.scaled(Double3::all(2)) : fine;
  // A single cell across a thin volume lies in its middle.
  const Double3 middle = grid_.index_from_physical()(volume_.centre());
  for (int axis = 0; axis < 3; ++axis) {
    if (grid_.size[axis] == 1)
      grid_.physical_from_index.offset += grid_.physical_from_index.linear[axis] * middle[axis];
  }
}

Extent FeatureImage::extent() const {
  const std::vector<float> lengths = make_image<MeasureFeatures>(values_.executor(), grid_.size, 1, values_).download();
  double total = 1e-30;
  Double3 sum, squares;
  auto length = lengths.begin();
  for (int row = 0; row < grid_.size.y * grid_.size.z; ++row) {
    Double3 moments;  // Of order 0 to 2, along x.
    for (int x = 0; x < grid_.size.x; ++x) moments += Double3{1, double(x), squared<double>(x)} * (*length++ + 1e-12);
    const Double3 at = Int3{0, row % grid_.size.y, row / grid_.size.y}.as<double>();
    total += moments.x;
    sum += at * moments.x + Double3{moments.y, 0, 0};
    squares += at * at * moments.x + Double3{moments.z, 0, 0};
  }
  const Double3 mean = sum / total, variance = squares / total - mean * mean + 1.0 / 12;
  const Double3 index = nearest_inside(grid_.index_in(volume_)(mean), volume_.size);
  return {volume_.physical_from_index(index),
          lesser(Double3{std::sqrt(variance.x), std::sqrt(variance.y), std::sqrt(variance.z)} * grid_.spacing(),
                 volume_.size.as<double>() * volume_.spacing() / 2)};
}

Floats FeatureImage::draw_points(int wanted, Double3 middle, double radius, float flat_weight) const {
  Executor& executor = values_.executor();
  const Affine arm_from_physical{{}, -middle};
  const Floats weights =
      make_image<WeighCells>(executor, grid_.size, 1, values_, flat_weight,
                             (arm_from_physical * grid_.physical_from_index).as<float>(), float(radius));
  const int cells = int(grid_.voxels()), run = int(std::sqrt(cells));
  const Floats in_runs = accumulate_runs(executor, weights.data(), cells, 1, run);
  const int runs = in_runs.size().y;
  const Floats of_runs = accumulate_runs(executor, in_runs.data() + run - 1, runs, run, runs);
  return make_image<DrawPoints>(executor, {wanted, 1, 1}, FeaturePoint::kChannels, values_, in_runs, of_runs.data(),
                                grid_.index_in(volume_), arm_from_physical * volume_.physical_from_index, volume_.size);
}

}  // namespace volmatch
