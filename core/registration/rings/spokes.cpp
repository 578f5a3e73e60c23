#include "core/registration/rings/spokes.h"

#include "core/compute/filters.h"
#include "core/registration/precision/precision.h"
#include "core/registration/refine/data_term_stages.h"
#include "core/registration/rings/ring_stages.h"

namespace volmatch {
namespace {

/// Of one image. Twice as many gain little, and would take a third of a small volume's memory.
constexpr int kSpokes = 32;

/// The radii and heights, as x and z, that a box of voxels reaches. The radii start at 0.
Box rings_in(const Box& box, const Affine& ring_from_voxel) {
  float radius = 0, low = 1e9F, high = -low;
  for (int corner = 0; corner < 8; ++corner) {
    const Double3 voxel = box.first.as<double>() + corner_index(box.size, corner);
    const Float3 place = ring_from_voxel(voxel).as<float>();
    radius = greater(radius, radius_of(place)), low = lesser(low, place.z), high = greater(high, place.z);
  }
  const int first = int(std::floor(low));
  return {{0, 0, first}, {int(radius) + 2, kSpokes, int(std::ceil(high)) + 1 - first}};
}

/// fixed ≈ gain · moving + offset, over the whole overlap.
LocalGain overall_gain(const ImagePair& pair, int level, const Deformation& deformation) {
  Floats moments;
  TilePass(pair, level, kPrecisionShape, deformation.linear).run(deformation, [&](PairTile& tile) {
    const Floats cells = make_image<CellMoments>(pair.device(), halved(tile.box.size), CellMoments::kChannels,
                                                 tile.fixed(), tile.warp_cubic());
    pair.tiler().keep_core(moments, pair.fixed.size(level + 2), halve(cells), tile.coarser(2));
  });
  const std::vector<double> sums = sum_channels(moments);
  const std::vector<float> rounded(sums.begin(), sums.end());
  return {LocalStatistics({rounded.data(), Int3::all(1)}, {}), {1e-9F, 1e-9F, 1}};
}

}  // namespace

Image<Float3> spoke_directions(Executor& executor) {
  // By bisection, since sines differ between machines.
  std::vector<Double3> turn{{1, 0, 0}, {0, 1, 0}, {-1, 0, 0}, {0, -1, 0}};
  while (std::ssize(turn) < kSpokes) {
    std::vector<Double3> finer;
    for (std::size_t spoke = 0; spoke < turn.size(); ++spoke) {
      const Double3 between = turn[spoke] + turn[(spoke + 1) % turn.size()];
      finer.insert(finer.end(), {turn[spoke], between / length(between)});
    }
    turn = std::move(finer);
  }
  std::vector<Float3> directions(2 * turn.size());
  for (int spoke = 0; spoke < 2 * kSpokes; ++spoke) directions[spoke] = turn[spoke % kSpokes].as<float>();
  return Image<Float3>::uploaded(executor, directions);
}

SpokeSampler::SpokeSampler(const ImagePair& pair, int level, const Deformation& deformation,
                           const Affine& ring_from_physical)
    : level_(level) {
  const Grid grid = pair.fixed.grid(level);
  size_ = rings_in({{}, grid.size}, ring_from_physical * grid.physical_from_index).size * Int3{1, 2, 1};
  const bool has_field = bool(deformation.field.nodes);
  Deformation forward = has_field ? deformation.forward() : Deformation{deformation.linear};
  Deformation backward =
      has_field ? deformation.backward(pair.fixed, pair.moving) : Deformation{deformation.linear.inverse()};
  const LocalGain fit = overall_gain(pair, level, forward);
  sides_.push_back({pair, std::move(forward), 1, fit.gain, fit.offset, 0});
  sides_.push_back({pair.exchanged(), std::move(backward), fit.gain, 1, -fit.offset, kSpokes});
}

Floats SpokeSampler::sample(const Affine& ring_from_physical) const {
  Executor& store = sides_[0].pair.tiler().store();
  Floats samples(store, size_, SpokeSamples::kChannels);
  // These bytes are a NaN: what no tile holds is missing.
  store.fill_bytes(samples.data(), 0xFF, samples.values() * sizeof(float));
  for (const Side& side : sides_) sample_side(side, ring_from_physical, samples);
  return samples;
}

void SpokeSampler::sample_side(const Side& side, const Affine& ring_from_physical, Floats& samples) const {
  const Tiler& tiler = side.pair.tiler();
  Executor& device = tiler.device();
  const Grid grid = side.pair.fixed.grid(level_);
  const Affine ring_from_voxel = ring_from_physical * grid.physical_from_index,
               ring_from_moved = ring_from_physical * side.deformation.linear * grid.physical_from_index;
  const Image<Float3> directions = spoke_directions(device);
  TilePass(side.pair, level_, kPrecisionShape, side.deformation.linear).run(side.deformation, [&](PairTile& tile) {
    const Box reached = rings_in(tile.core, ring_from_voxel);
    const Int3 first = greater(reached.first, Int3{}), spokes{0, side.first_spoke, 0};
    const Box box{first + spokes, lesser(reached.end(), samples.size()) - first};
    if (least(box.size) <= 0) return;
    Floats residual = combine(tile.fixed(), side.own_gain, tile.warp_cubic(), -side.other_gain);
    tile.release_images();
    residual = spline_coefficients(std::move(residual));
    const Floats nodes = tile.nodes ? tile.nodes.shared() : Floats::zeros(device, Int3::all(1), 3);
    const Floats part = tiler.fetch(samples, box);
    device.run(box.size,
               SampleSpokes{residual, nodes, directions.data(), box.first, tile.box.first.as<float>(),
                            tile.core.first.as<float>(), tile.core.end().as<float>(), (grid.size - 1).as<float>(),
                            ring_from_voxel.inverse().as<float>(), ring_from_moved.as<float>(), side.offset, part});
    tiler.keep_core(samples, samples.size(), part, {box, box});
  });
}

}  // namespace volmatch
