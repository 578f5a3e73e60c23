#include "core/registration/rings/ring_axis.h"

#include "core/compute/filters.h"
#include "core/registration/rings/ring_axis_stages.h"

namespace volmatch {
namespace {

constexpr PassShape kSurveyShape{.halo = 8, .granule = SumDirections::kSide, .bytes_per_voxel = 28, .slack = 1};
/// Blocks along a side of a slice. They bound the download and the host's work.
constexpr int kBlocks = 32;
constexpr int kCentreSteps = 10, kSearchSteps = 9;
/// A centre that is searched for is freer to fit what is not rings, and needs so many times their least share.
constexpr double kSearchedShare = 1.5;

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

/// The cosine and the sine of twice a ray's angle in the slice.
Double3 doubled_direction(Double3 ray) {
  const double inverse = 1 / (squared(ray.x) + squared(ray.y) + 1e-9);
  return {(squared(ray.x) - squared(ray.y)) * inverse, 2 * ray.x * ray.y * inverse, 0};
}

/// Of `merged` columns a side each. `side` and `size` are in the slice's axes and voxels.
std::vector<Block> blocks_of(FloatsIn columns, int axis, int merged, Double3 side, Double3 size) {
  std::vector<Block> blocks;
  for (Int3 at{0, 0, axis}; at.y < kBlocks; at.y += merged) {
    for (at.x = 0; at.x < kBlocks; at.x += merged) {
      const Double3 first = at.as<double>() * side, middle = (first + lesser(first + side * merged, size) - 1.0) / 2;
      Double3 sums;
      for (int member = 0; member < merged * merged; ++member)
        sums += columns.vector(at + Int3{member % merged, member / merged, 0}).as<double>();
      if (sums.z > 0) blocks.push_back({{middle.x, middle.y, 0}, sums});
    }
  }
  return blocks;
}

/// Layers and uneven noise give one.
std::vector<Block> less_mean_direction(std::vector<Block> blocks) {
  Double3 total;
  for (const Block& block : blocks) total += block.sums;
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
      const double weight = squared(1 / (dot(ray, ray) + squared(fade)));
      const Double3 expected = doubled_direction(ray);
      normal = normal + Mat3<double>{across * across.x, across * across.y, {}} * (weight * sums.z);
      pull += across * (weight * dot(ray, ray) * (sums.y * expected.x - sums.x * expected.y) / 2);
      radial += dot(sums, expected);
      voxels += sums.z;
    }
    if (!(radial > 0 && normal.determinant() > 0)) return {};
    centre = {centre.place + normal.inverse() * pull * (voxels / radial), radial / voxels};
    if (!(least(centre.place) >= 0 && least(size - centre.place) > 0)) return {};
  }
  return centre;
}

/// For few blocks, or a centre far from the middle, where those steps go astray: the best of a lattice of centres,
/// which shrinks around it. It reaches half a side past the slice, and gives up where `least_share` is out of reach.
Centre search_centre(const std::vector<Block>& blocks, Double3 size, double least_share) {
  constexpr int kReach = 4;
  const Double3 middle{(size.x - 1) / 2, (size.y - 1) / 2, 0};
  const double side = greater(size.x, size.y);
  Centre best{middle};
  double most = 0;
  for (int halvings = 0; halvings < kSearchSteps; ++halvings) {
    // A sixteenth of the side from the centre, most of the share shows.
    if (halvings == 2 && best.radial_share < least_share / 2) break;
    const Double3 start = best.place;
    for (Int3 at{0, -kReach, 0}; at.y <= kReach; ++at.y) {
      for (at.x = -kReach; at.x <= kReach; ++at.x) {
        const Double3 centre = start + at.as<double>() * (side / (kReach << halvings));
        if (greatest(greater(centre - middle, middle - centre)) > side) continue;
        Double3 total, expected;
        double radial = 0;
        for (const auto& [place, sums] : blocks) {
          const Double3 direction = doubled_direction(place - centre);
          radial += dot(sums, direction);
          total += sums, expected += direction * sums.z;
        }
        if (!(radial > most)) continue;
        most = radial;
        // The mean direction is taken out only of the share. Before the search, it would draw the centre aside.
        best = {centre, (radial - dot(total, expected) / total.z) / total.z};
      }
    }
  }
  return best;
}

/// SumDirections of the residual, in the store.
Floats survey_directions(const ImagePair& pair, int level, const Deformation& deformation) {
  constexpr int kLevels = SumDirections::kLevels;
  Floats cells;
  TilePass(pair, level, kSurveyShape, deformation).run(deformation, [&](PairTile& tile) {
    const Floats residual = smooth(combine(tile.fixed(), 1, tile.warp(), -1), 1);
    const Tile coarse = tile.coarser(kLevels);
    pair.tiler().keep_core(
        cells, pair.fixed.size(level + kLevels),
        make_image<SumDirections>(pair.device(), coarse.box.size, SumDirections::kChannels, residual), coarse);
  });
  return cells;
}

/// `place` is in the slices across `axis`.
Affine ring_frame(const Grid& grid, int axis, Double3 place) {
  return Affine{slice_from_grid(axis), {-place.x, -place.y, 0}} * grid.index_from_physical();
}

}  // namespace

std::optional<RingAxis> find_ring_axis(const ImagePair& pair, int level, const Deformation& deformation) {
  const Floats cells = survey_directions(pair, level, deformation);
  const Int3 block = (cells.size() + (kBlocks - 1)) / kBlocks;
  const Floats columns(cells.executor(), {kBlocks, kBlocks, 3}, 3);
  cells.executor().run(columns.size(), ProjectDirections{cells, block, columns}, double(count(block)));
  const std::vector<float> sums = columns.download();

  const Grid grid = pair.fixed.grid(level);
  const Affine pose = grid.index_from_physical() * deformation.linear * grid.physical_from_index;
  std::optional<RingAxis> best;
  const double least_share = pair.tuning.least_radial_share;
  double most = least_share;
  for (int axis = 0; axis < 3; ++axis) {
    const Mat3<double> turn = slice_from_grid(axis);
    const Double3 side = turn * (block * SumDirections::kSide).as<double>(), size = turn * grid.size.as<double>();
    const auto blocks = [&](int merged) { return blocks_of({sums.data(), columns.size()}, axis, merged, side, size); };
    Centre centre = fit_centre(less_mean_direction(blocks(1)), size, 2 * greater(side.x, side.y));
    const bool is_central = centre.radial_share > least_share;
    if (!is_central) {
      centre = search_centre(blocks(4), size, kSearchedShare * least_share);
      if (centre.radial_share <= kSearchedShare * least_share) continue;
    }
    if (centre.radial_share <= most) continue;
    most = centre.radial_share;
    // The residual shows the rings of both images, and so a centre halfway between theirs.
    const Double3 seen = turn.transposed() * Double3{centre.place.x, centre.place.y, (size.z - 1) / 2};
    best = RingAxis{ring_frame(grid, axis, turn * (seen + pose(seen)) / 2), is_central};
  }
  return best;
}

PartDirections PartDirections::of(const ImagePair& part, const Deformation& deformation) {
  const std::vector<double> sums = sum_channels(survey_directions(part, 0, deformation));
  // The rings of both images show, so these are the directions halfway between.
  const Double3 centre = part.fixed.grid(0).centre();
  const auto across = [&](std::size_t axis) { return Double3{sums[3 * axis], sums[3 * axis + 1], sums[3 * axis + 2]}; };
  return {(centre + deformation.linear(centre)) / 2, {across(0), across(1), across(2)}};
}

std::optional<Affine> guess_ring_axis(const Grid& grid, std::span<const PartDirections> parts, const Tuning& tuning) {
  std::optional<Affine> best;
  double most = tuning.least_radial_share;
  for (int axis = 0; axis < 3; ++axis) {
    const Affine slice_from_physical = ring_frame(grid, axis, {});
    std::vector<Block> blocks;
    for (const PartDirections& part : parts) blocks.push_back({slice_from_physical(part.place), part.sums[axis]});
    const Centre centre = search_centre(blocks, slice_from_grid(axis) * grid.size.as<double>(), most);
    if (centre.radial_share <= most) continue;
    most = centre.radial_share;
    best = ring_frame(grid, axis, centre.place);
  }
  return best;
}

}  // namespace volmatch
