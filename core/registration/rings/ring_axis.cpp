#include "core/registration/rings/ring_axis.h"

#include "core/compute/filters.h"
#include "core/registration/rings/ring_axis_stages.h"

namespace volmatch {
namespace {

constexpr PassShape kSurveyShape{8, SumDirections::kSide, 28, 1};
/// Blocks along a side of a slice. They bound the download and the host's work.
constexpr int kBlocks = 32;
constexpr int kCentreSteps = 10;

/// Its place in the slice, in voxels, and its sums of SumDirections.
struct Block {
  Double3 place, sums;
};

struct Centre {
  Double3 place;
  double radial_share = 0;  ///< The mean cosine of twice the angle between the gradients and the radii.
};

/// Takes the grid's axes to those of the slices across `axis`.
Mat3<double> slice_from_grid(int axis) {
  const auto unit = [&](int which) { return Double3::unit(slice_axis(axis, which)); };
  return Mat3<double>{unit(0), unit(1), unit(2)}.transposed();
}

/// Less the mean direction, which layers and uneven noise give. `side` and `size` are in the slice's axes and voxels.
std::vector<Block> blocks_of(FloatsIn columns, int axis, Double3 side, Double3 size) {
  std::vector<Block> blocks;
  Double3 total;
  for (Int3 at{0, 0, axis}; at.y < kBlocks; ++at.y) {
    for (at.x = 0; at.x < kBlocks; ++at.x) {
      const Double3 first = at.as<double>() * side, middle = (first + lesser(first + side, size) - 1.0) / 2;
      if (columns(at, 2) > 0) blocks.push_back({{middle.x, middle.y, 0}, columns.vector(at).as<double>()});
      total += columns.vector(at).as<double>();
    }
  }
  for (Block& block : blocks) block.sums -= Double3{total.x, total.y, 0} * (block.sums.z / total.z);
  return blocks;
}

/// Gauss-Newton steps on the angles between gradients and radii, from the middle. Blocks near the centre tell the most
/// but mislead while it is far off, so the radius within which they fade shrinks to `least_fade`.
Centre fit_centre(const std::vector<Block>& blocks, Double3 size, double least_fade) {
  Centre centre{{(size.x - 1) / 2, (size.y - 1) / 2, 0}};
  double fade = lesser(size.x, size.y) / 2;
  for (int step = 0; step < kCentreSteps; ++step) {
    fade = greater(0.7 * fade, least_fade);
    Mat3<double> normal{{}, {}, {0, 0, 1}};
    Double3 pull;
    double radial = 0, voxels = 0;
    for (const auto& [place, sums] : blocks) {
      const Double3 ray = place - centre.place, across{ray.y, -ray.x, 0};
      const double inverse = 1 / (dot(ray, ray) + 1e-9), weight = squared(1 / (dot(ray, ray) + squared(fade)));
      const double cosine = (squared(ray.x) - squared(ray.y)) * inverse, sine = 2 * ray.x * ray.y * inverse;
      normal = normal + Mat3<double>{across * across.x, across * across.y, {}} * (weight * sums.z);
      pull += across * (weight * dot(ray, ray) * (sums.y * cosine - sums.x * sine) / 2);
      radial += sums.x * cosine + sums.y * sine;
      voxels += sums.z;
    }
    if (!(radial > 0 && normal.determinant() > 0)) return {};
    centre = {centre.place + normal.inverse() * pull * (voxels / radial), radial / voxels};
    if (!(least(centre.place) >= 0 && least(size - centre.place) > 0)) return {};
  }
  return centre;
}

}  // namespace

std::optional<Affine> find_ring_axis(const ImagePair& pair, int level, const Deformation& deformation) {
  constexpr int kLevels = SumDirections::kLevels;
  Floats cells;
  TilePass(pair, level, kSurveyShape, deformation.linear).run(deformation, [&](PairTile& tile) {
    const Floats residual = smooth(combine(tile.fixed(), 1, tile.warp(), -1), 1);
    const Tile coarse = tile.coarser(kLevels);
    pair.tiler().keep_core(
        cells, pair.fixed.size(level + kLevels),
        make_image<SumDirections>(pair.device(), coarse.box.size, SumDirections::kChannels, residual), coarse);
  });
  const Int3 block = (cells.size() + (kBlocks - 1)) / kBlocks;
  const Floats columns(cells.executor(), {kBlocks, kBlocks, 3}, 3);
  cells.executor().run(columns.size(), ProjectDirections{cells, block, columns}, double(count(block)));
  const std::vector<float> sums = columns.download();

  const Grid grid = pair.fixed.grid(level);
  const Affine pose = grid.index_from_physical() * deformation.linear * grid.physical_from_index;
  std::optional<Affine> best;
  double most = pair.tuning.least_radial_share;
  for (int axis = 0; axis < 3; ++axis) {
    const Mat3<double> turn = slice_from_grid(axis);
    const Double3 side = turn * (block * SumDirections::kSide).as<double>(), size = turn * grid.size.as<double>();
    const Centre centre =
        fit_centre(blocks_of({sums.data(), columns.size()}, axis, side, size), size, 2 * greater(side.x, side.y));
    if (centre.radial_share <= most) continue;
    most = centre.radial_share;
    // The residual shows the rings of both images, and so a centre halfway between theirs.
    const Double3 seen = turn.transposed() * Double3{centre.place.x, centre.place.y, (size.z - 1) / 2};
    const Double3 place = turn * (seen + pose(seen)) / 2;
    best = Affine{turn, {-place.x, -place.y, 0}} * grid.index_from_physical();
  }
  return best;
}

}  // namespace volmatch
