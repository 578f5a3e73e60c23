#include "core/registration/warp/image_pair.h"

#include "core/compute/filters.h"
#include "core/registration/warp/piling_stages.h"
#include "core/registration/warp/warp_stages.h"

namespace volmatch {
namespace {

Affine moving_from(const Grid& grid, const Affine& linear, const Grid& moving) {
  return moving.index_from_physical() * linear * grid.physical_from_index;
}

float moving_share(Frame frame) { return frame == Frame::kMidway ? 0.5F : 1; }

bool is_dense(const Field& field, int level) { return field.nodes && field.level == 0 && level == 0; }

}  // namespace

Floats warp_within(const Floats& image, const Floats& field, float share) {
  const Float3 far = Float3::all(1e9F);
  return make_image<WarpByVoxels>(image.executor(), image.size(), 1, MovingImage<false>{image, {}, {}, -far, far},
                                  Int3{}, field, share);
}

ImagePair ImagePair::piled_along(std::optional<int> axis) const {
  ImagePair piled = *this;
  piled.piling_axis = axis;
  for (ImagePair& channel : piled.further) channel.piling_axis = axis;
  return piled;
}

Floats ImagePair::warp(const Deformation& deformation, int level) const {
  Floats warped;
  TilePass(*this, level, {.halo = 2, .granule = 2, .bytes_per_voxel = 8, .slack = 1}, deformation)
      .run(deformation, [&](PairTile& tile) { tiler().keep_core(warped, fixed.size(level), tile.warp(), tile); });
  return warped;
}

Descriptors ImagePair::describe_moving(const Deformation& deformation, int level, int pooling) const {
  const int cell = 1 << pooling;
  Descriptors pooled;
  const PassShape shape{.halo = greater(kDescriptorHalo, cell),
                        .granule = cell,
                        .bytes_per_voxel = kDescribingBytes,
                        .slack = 1,
                        .slabs = kDescribingSlabs};
  TilePass(*this, level, shape, deformation).run(deformation, [&](PairTile& tile) {
    tiler().keep_core(pooled, fixed.size(level + pooling), moving.describe(tile.warp(), level, pooling),
                      tile.coarser(pooling));
  });
  return pooled;
}

Floats TileSide::read() const {
  return pattern_ != nullptr && pattern_->level() == level_ ? pattern_->read_without(pyramid_, box_)
                                                            : pyramid_.read(level_, box_);
}

const Floats& TileSide::values() {
  if (!values_) values_ = read();
  return values_;
}

template <bool Cubic>
MovingImage<Cubic> TileSide::seen_from(const Grid& grid, const Affine& linear) {
  if (Cubic && !coefficients_) coefficients_ = spline_coefficients(read());
  const Grid own = pyramid_.grid(level_);
  // So far the outer voxels repeat. Descriptors see repeated voxels at the faces too, and along a thin axis any tilt
  // would else leave nothing to compare.
  const auto margin_for = [&](int side) { return side < 8 ? 3 : Cubic ? 0.01F : 1.5F; };
  const Float3 margins{margin_for(own.size.x), margin_for(own.size.y), margin_for(own.size.z)};
  return {Cubic ? coefficients_ : values(), box_.first.as<float>(), moving_from(grid, linear, own).as<float>(),
          -margins, (own.size - 1).as<float>() + margins};
}

PairTile::PairTile(const ImagePair& pair, int level, const Tile& tile, const Box& fixed_box, const Box& moving_box,
                   PairTile* earlier)
    : Tile(tile),
      pair_(pair),
      level_(level),
      fixed_(pair.fixed, level, fixed_box, pair.pattern),
      moving_(earlier != nullptr ? std::move(earlier->moving_)
                                 : TileSide(pair.moving, level, moving_box, pair.pattern)) {
  further_.reserve(pair.further.size());
  for (const ImagePair& channel : pair.further)
    further_.emplace_back(channel, level, tile, fixed_box, moving_box,
                          earlier != nullptr ? &earlier->further_[further_.size()] : nullptr);
}

PairTile& PairTile::update_further(std::size_t channel) {
  PairTile& other = further_[channel];
  other.linear = linear, other.nodes = nodes.shared(), other.frame = frame;
  return other;
}

Floats PairTile::unpiled(Floats image, const Floats& field) const {
  if (!pair_.piling_axis || !field) return image;
  Executor& executor = pair_.device();
  const int axis = *pair_.piling_axis;
  Floats slopes = smooth(make_image<MeasureSlopeAlong>(executor, field.size(), 1, field, Int3::unit(axis), axis), 1);
  if (slopes.size() != box.size) slopes = upsample(slopes, box.size);
  return make_image<UndoPiling>(executor, box.size, 1, image, slopes, moving_share(frame), pair_.fixed.darkest());
}

template <bool Cubic>
Floats PairTile::follow(const MovingImage<Cubic>& image, const Floats& field, float share) const {
  Executor& executor = pair_.device();
  if (!field) return make_image<WarpByPose<Cubic>>(executor, box.size, 1, image, box.first);
  if constexpr (!Cubic) {
    if (field.size() != halved(box.size))
      return make_image<WarpByVoxels>(executor, box.size, 1, image, box.first, field, share);
  }
  Floats warped(executor, box.size);
  executor.run(pairs_of(box.size), WarpByField<Cubic>{image, box.first, field, 2 * share, warped});
  return warped;
}

Floats PairTile::fixed() {
  return frame == Frame::kFixed ? unpiled(fixed_.values().shared(), nodes) : fixed_under(nodes);
}

Floats PairTile::fixed_under(const Floats& field) {
  return unpiled(follow(fixed_.seen_from<false>(pair_.fixed.grid(level_), {}), field, -0.5F), field);
}

Floats PairTile::fixed_cubic() {
  if (frame == Frame::kFixed) return fixed();
  return unpiled(follow(fixed_.seen_from<true>(pair_.fixed.grid(level_), {}), nodes, -0.5F), nodes);
}

MovingImage<false> PairTile::moving() { return moving_.seen_from<false>(pair_.fixed.grid(level_), linear); }

Floats PairTile::warp() { return moving_under(nodes); }

Floats PairTile::moving_under(const Floats& field) { return follow(moving(), field, moving_share(frame)); }

Floats PairTile::warp_cubic() {
  return follow(moving_.seen_from<true>(pair_.fixed.grid(level_), linear), nodes, moving_share(frame));
}

PassShape PassShape::with_channels(int further) const {
  PassShape roomy = *this;
  roomy.bytes_per_voxel += further * (bytes_per_voxel + 9);
  return roomy;
}

std::int64_t PassShape::bytes(Int3 size) const {
  // Nodes round the size up, which counts in thin volumes.
  size = halved(size) * 2;
  return bytes_per_voxel * count(size) + slabs.bytes(size);
}

TileShape PassShape::for_pose(const Mat3<double>& moving_from_fixed, Int3 moving_size) const {
  return {halo, granule, [=, *this](Int3 size) {
            const Double3 reached = turned_size(moving_from_fixed, size.as<double>()) + 2.0 * slack + 4.0;
            return bytes(size) + (is_midway ? 9 : 5) * count(lesser(reached, moving_size.as<double>()).as<int>());
          }};
}

TilePass::TilePass(const ImagePair& pair, int level, const PassShape& shape, const Deformation& deformation)
    : pair_(pair), level_(level), slack_(shape.slack) {
  const Grid fixed = pair.fixed.grid(level), moving = pair.moving.grid(level);
  PassShape roomy = shape.with_channels(int(pair.further.size()));
  if (is_dense(deformation.field, level)) roomy.bytes_per_voxel += sizeof(Float3);
  tiles_ = pair.tiler().tiles(fixed.size,
                              roomy.for_pose(moving_from(fixed, deformation.linear, moving).linear, moving.size));
  reads_whole_ =
      pair.tiler().stores_on_device() && (tiles_.size() == 1 || (pair.pattern == nullptr && !shape.reads_boxes));
}

void TilePass::run(const Deformation& deformation, const Visit& visit) {
  const Field& own = deformation.field;
  const int coarser = is_dense(own, level_) ? 0 : 1;
  const Field field = own.nodes ? own.on_level(greater(own.level, level_ + coarser), pair_.fixed) : Field{};
  const Affine& linear = deformation.linear;
  for (const Tile& tile : tiles_) {
    const Box node_box = tile.box.coarser(coarser);
    const Grid node_grid = pair_.fixed.grid(level_ + coarser).cropped(node_box);
    Floats nodes = field.fetch(level_ + coarser, node_box, pair_.fixed);
    if (!loaded_ || tiles_.size() > 1) {
      const float share = moving_share(deformation.frame);
      const auto box_of = [&](const Pyramid& side, const Affine& map, float own_share) {
        return reads_whole_ ? Box{{}, side.size(level_)} : box_in(side, node_grid, map, nodes, own_share);
      };
      PairTile next(pair_, level_, tile, share == 1 ? tile.box : box_of(pair_.fixed, {}, -share),
                    box_of(pair_.moving, linear, share), loaded_ ? &*loaded_ : nullptr);
      loaded_.emplace(std::move(next));
    }
    loaded_->frame = deformation.frame;
    loaded_->linear = linear;
    loaded_->nodes = std::move(nodes);
    visit(*loaded_);
    loaded_->nodes = {};
    if (!reads_whole_) loaded_.reset();
  }
}

Box TilePass::box_in(const Pyramid& side, const Grid& node_grid, const Affine& linear, const Floats& nodes,
                     float share) const {
  const Grid moving = side.grid(level_);
  const Affine moving_from_node = moving_from(node_grid, linear, moving);
  const Double3 middle = moving_from_node((node_grid.size - 1).as<double>() / 2);
  const Double3 half = turned_size(moving_from_node.linear, (node_grid.size - 1).as<double>() / 2);
  Double3 low = middle - half, high = middle + half;
  if (nodes) {
    const Int3 columns{node_grid.size.x, 1, node_grid.size.z};
    const std::vector<float> values =
        make_image<BoundPlaces>(pair_.device(), columns, 6, nodes, share, moving_from_node.as<float>()).download();
    low = Double3::all(1e9), high = -low;
    for (std::int64_t column = 0; column < count(columns); ++column) {
      const FloatsIn bounds{values.data() + column, columns};
      low = lesser(low, bounds.vector({}, 0).as<double>());
      high = greater(high, bounds.vector({}, 3).as<double>());
    }
  }
  // The outer voxels lie a quarter of a node past the outer nodes.
  const Double3 beyond = turned_size(moving_from_node.linear, Double3::all(0.25));
  const Int3 first = nearest_inside(low - beyond, moving.size).as<int>();
  return Box{first, nearest_inside(high + beyond, moving.size).as<int>() + 1 - first}.grown(Int3::all(slack_ + 1),
                                                                                            moving.size);
}

}  // namespace volmatch
