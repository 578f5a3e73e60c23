#include "core/registration/pose/feature_image.h"

#include <numeric>

#include "core/compute/filters.h"
#include "core/geometry/interpolate.h"
#include "core/registration/pose/orientation_stages.h"
#include "core/value_statistics.h"

namespace volmatch {
namespace {

struct HostFeatures {
  std::vector<float> values;
  Int3 size;

  explicit HostFeatures(const Floats& image) : values(image.download()), size(image.size()) {}
  float operator()(std::int64_t cell, int channel) const { return values[channel * count(size) + cell]; }
  Orientation feature(std::int64_t cell) const {
    Orientation feature{};
    for (int channel = 0; channel < kOrientationChannels; ++channel) feature.values[channel] = (*this)(cell, channel);
    return feature;
  }
};

}  // namespace

Floats orientation_features(const Floats& sharp, const Grid& grid, bool pools, float air, float flat_weight,
                            const Tuning& tuning) {
  Executor& executor = sharp.executor();
  const Floats image = smooth(sharp, 1);
  // The mean over the places that have any, so that empty space does not lower it.
  const std::vector<double> sums = sum_channels(make_image<MeasureGradient>(executor, grid.size, 2, image));
  const double usual_gradient = sums[0] > 0 ? sums[1] / sums[0] : 1;
  const Mat3<double> axes = grid.physical_from_index.linear * Mat3<double>::diagonal(Double3::all(1) / grid.spacing());
  Floats values = make_image<OrientGradient>(executor, grid.size, kStrengthChannel + 1, image,
                                             axes.inverse().transposed().as<float>(),
                                             float(squared(tuning.orientation_floor * usual_gradient)), air);
  values = pools ? halve(values) : smooth(values, 1);
  return make_image<SharpenFeatures>(executor, values.size(), kWeightChannel + 1, values,
                                     smooth(values, tuning.sharpening_passes), tuning.thin_weight, flat_weight,
                                     tuning.most_coherence);
}

FeatureImage::FeatureImage(const Pyramid& pyramid, double cell, float flat_weight, const Tuning& tuning)
    : volume_(pyramid.grid(0)) {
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
                                 pools, pyramid.air(), flat_weight, tuning);
  grid_ = pools ? fine.scaled(Double3::all(2)) : fine;
  // A single cell across a thin volume lies in its middle.
  const Double3 middle = grid_.index_from_physical()(volume_.centre());
  for (int axis = 0; axis < 3; ++axis) {
    if (grid_.size[axis] == 1)
      grid_.physical_from_index.offset += grid_.physical_from_index.linear[axis] * middle[axis];
  }
}

/// The last cell of a short axis may lie past the volume.
Double3 FeatureImage::place_of(Double3 cell) const {
  return volume_.physical_from_index(nearest_inside(grid_.index_in(volume_)(cell), volume_.size));
}

Extent FeatureImage::extent() const {
  const HostFeatures host(values_);
  double total = 1e-30;
  Double3 sum, squares;
  for (std::int64_t cell = 0; cell < grid_.voxels(); ++cell) {
    const double weight = host.feature(cell).squared_length() + 1e-12;
    const Double3 at = voxel_at(cell, grid_.size).as<double>();
    total += weight;
    sum += at * weight;
    squares += at * at * weight;
  }
  const Double3 mean = sum / total, variance = squares / total - mean * mean + 1.0 / 12;
  const Double3 index = nearest_inside(grid_.index_in(volume_)(mean), volume_.size);
  return {volume_.physical_from_index(index),
          lesser(Double3{std::sqrt(variance.x), std::sqrt(variance.y), std::sqrt(variance.z)} * grid_.spacing(),
                 volume_.size.as<double>() * volume_.spacing() / 2)};
}

std::vector<FeaturePoint> FeatureImage::draw_points(int wanted, Double3 middle, double radius) const {
  const HostFeatures host(values_);
  std::vector<double> weights(grid_.voxels());
  for (std::int64_t cell = 0; cell < grid_.voxels(); ++cell) {
    const Double3 arm = grid_.physical_from_index(voxel_at(cell, grid_.size).as<double>()) - middle;
    if (length(arm) <= radius)
      weights[cell] = std::sqrt(host.feature(cell).squared_length()) * host(cell, kWeightChannel);
  }
  const double stride = std::accumulate(weights.begin(), weights.end(), 0.0) / wanted;
  std::vector<FeaturePoint> points;
  double passed = stride / 2;
  for (std::int64_t cell = 0; cell < grid_.voxels() && stride > 0; ++cell) {
    for (passed += weights[cell]; passed >= stride; passed -= stride) {
      // Anywhere in the cell, or poses that lay cells on cells would lose least to interpolation.
      const Double3 within = scattered_voxel(std::ssize(points), Int3::all(1024)).as<double>() / 1024.0 - 0.5;
      const Double3 at = nearest_inside(voxel_at(cell, grid_.size).as<double>() + within, grid_.size);
      FeaturePoint point{(place_of(at) - middle).as<float>(), {}};
      for (int channel = 0; channel < kOrientationChannels; ++channel)
        point.feature.values[channel] =
            interpolate_linear(at.as<float>(), grid_.size, FloatsIn{host.values.data(), grid_.size}.plane(channel));
      points.push_back(point);
    }
  }
  points.resize(wanted);
  return points;
}

}  // namespace volmatch
