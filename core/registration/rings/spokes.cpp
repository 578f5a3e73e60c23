#include "core/registration/rings/spokes.h"

#include "core/compute/filters.h"
#include "core/registration/rings/ring_stages.h"
#include "core/registration/terms/data_term_stages.h"

namespace volmatch {
namespace {

constexpr PassShape kSpokeShape{
    .halo = 16, .granule = 4, .bytes_per_voxel = 44, .slack = kSplineFilterRadius + 2, .reads_boxes = true};

/// fixed ≈ gain · moving + offset, over the whole overlap.
LocalGain overall_gain(const ImagePair& pair, int level, const Deformation& deformation) {
  Floats moments;
  TilePass(pair, level, kSpokeShape, deformation).run(deformation, [&](PairTile& tile) {
    const Floats cells = make_image<CellMoments>(pair.device(), halved(tile.box.size), CellMoments::kChannels,
                                                 tile.fixed(), tile.warp_cubic());
    pair.tiler().keep_core(moments, pair.fixed.size(level + 2), halve(cells), tile.coarser(2));
  });
  const std::vector<double> sums = sum_channels(moments);
  const std::vector<float> rounded(sums.begin(), sums.end());
  return {LocalStatistics({rounded.data(), Int3::all(1)}, {}), {1e-9F, 1e-9F, 1}};
}

}  // namespace

SpokeSampler::SpokeSampler(const ImagePair& pair, int level, const Deformation& deformation, const SpokeLayout& layout)
    : level_(level), layout_(layout) {
  const bool has_field = bool(deformation.field.nodes);
  Deformation forward = has_field ? deformation.forward() : Deformation{deformation.linear};
  Deformation backward =
      has_field ? deformation.backward(pair.fixed, pair.moving) : Deformation{deformation.linear.inverse()};
  const LocalGain fit = overall_gain(pair, level, forward);
  sides_.push_back({pair, std::move(forward), 1, fit.gain, fit.offset, 0});
  sides_.push_back({pair.exchanged(), std::move(backward), fit.gain, 1, -fit.offset, SpokeLayout::kSpokes});
}

Image<Float3> SpokeSampler::directions(Executor& executor) const {
  return Image<Float3>::uploaded(executor, layout_.directions.data(), {layout_.size.x, layout_.size.y, 1});
}

Floats SpokeSampler::sample(const Affine& ring_from_physical) const {
  Executor& store = sides_[0].pair.tiler().store();
  Floats samples(store, layout_.size * Int3{1, 2, 1}, SpokeSamples::kChannels);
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
  const Image<Float3> spokes = directions(device);
  TilePass(side.pair, level_, kSpokeShape, side.deformation).run(side.deformation, [&](PairTile& tile) {
    Box box = layout_.reached_by(tile.core, ring_from_voxel);
    box.first.y = side.first_spoke;
    if (least(box.size) <= 0) return;
    Floats residual = combine(tile.fixed(), side.own_gain, tile.warp_cubic(), -side.other_gain);
    tile.release_images();
    residual = spline_coefficients(std::move(residual));
    const Floats nodes = tile.nodes ? tile.nodes.shared() : Floats::zeros(device, Int3::all(1), 3);
    const Floats part = tiler.fetch(samples, box);
    device.run(box.size,
               SampleSpokes{residual, nodes, spokes, float(layout_.first_radius), box.first, tile.box.first.as<float>(),
                            tile.core.first.as<float>(), tile.core.end().as<float>(), (grid.size - 1).as<float>(),
                            ring_from_voxel.inverse().as<float>(), ring_from_moved.as<float>(), side.offset, part});
    tiler.keep_core(samples, samples.size(), part, {box, box});
  });
}

}  // namespace volmatch
