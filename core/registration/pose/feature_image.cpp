#include "core/registration/pose/feature_image.h"

#include <numeric>

#include "core/compute/filters.h"
#include "core/geometry/interpolate.h"
#include "core/registration/pose/orientation_stages.h"
#include "core/value_statistics.h"

namespace volmatch {
namespace {

template <class Visit>
void for_each_value(const std::vector<float>& values, Int3 size, const Visit& visit) {
  auto value = values.begin();
  for (int z = 0; z < size.z; ++z) {
    for (int y = 0; y < size.y; ++y) {
      for (int x = 0; x < size.x; ++x) visit(Int3{x, y, z}, *value++);
    }
  }
}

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

Extent FeatureImage::extent() const {
  const std::vector<float> lengths = make_image<MeasureFeatures>(values_.executor(), grid_.size, 1, values_).download();
  double total = 1e-30;
  Double3 sum, squares;
  for_each_value(lengths, grid_.size, [&](Int3 cell, float squared_length) {
    const double weight = squared_length + 1e-12;
    const Double3 at = cell.as<double>();
    total += weight;
    sum += at * weight;
    squares += at * at * weight;
  });
  const Double3 mean = sum / total, variance = squares / total - mean * mean + 1.0 / 12;
  const Double3 index = nearest_inside(grid_.index_in(volume_)(mean), volume_.size);
  return {volume_.physical_from_index(index),
          lesser(Double3{std::sqrt(variance.x), std::sqrt(variance.y), std::sqrt(variance.z)} * grid_.spacing(),
                 volume_.size.as<double>() * volume_.spacing() / 2)};
}

std::vector<FeaturePoint> FeatureImage::draw_points(int wanted, Double3 middle, double radius) const {
  Executor& executor = values_.executor();
  const std::vector<float> weights =
      make_image<WeighCells>(executor, grid_.size, 1, values_, grid_.physical_from_index, middle, radius).download();
  const double stride = std::accumulate(weights.begin(), weights.end(), 0.0) / wanted;
  std::vector<FeaturePoint> points(wanted);
  if (!(stride > 0)) return points;
  const Affine voxel_from_cell = grid_.index_in(volume_);
  std::vector<Float3> places;
  double passed = stride / 2;
  for_each_value(weights, grid_.size, [&](Int3 cell, float weight) {
    for (passed += weight; passed >= stride && places.size() < points.size(); passed -= stride) {
      // Anywhere in the cell, or poses that lay cells on cells would lose least to interpolation.
      const Double3 within = scattered_voxel(std::ssize(places), Int3::all(1024)).as<double>() / 1024.0 - 0.5;
      const Double3 at = nearest_inside(cell.as<double>() + within, grid_.size);
      // The last cell of a short axis may lie past the volume.
      const Double3 place = volume_.physical_from_index(nearest_inside(voxel_from_cell(at), volume_.size));
      points[places.size()].place = (place - middle).as<float>();
      places.push_back(at.as<float>());
    }
  });
  if (places.empty()) return points;
  const auto table = Image<Float3>::uploaded(executor, places);
  const std::vector<Orientation> features =
      make_image<InterpolateFeatures, Orientation>(executor, table.size(), 1, values_, table.data()).download();
  for (std::size_t index = 0; index < features.size(); ++index) points[index].feature = features[index];
  return points;
}

}  // namespace volmatch
