#include "core/registration/warp/image_pair.h"

#include "core/compute/filters.h"
#include "core/registration/warp/warp_stages.h"

namespace volmatch {
namespace {

Affine moving_from(const Grid& grid, const Affine& linear, const Grid& moving) {
  return moving.index_from_physical() * linear * grid.physical_from_index;
}

/// The sides of the box around a box of `size` that `map` has turned.
Double3 turned_size(const Mat3<double>& map, Double3 size) {
  const auto magnitude = [](Double3 v) { return greater(v, -v); };
  return magnitude(map.x) * size.x + magnitude(map.y) * size.y + magnitude(map.z) * size.z;
}

}  // namespace

Floats ImagePair::warp(const Deformation& deformation, int level) const {
  Floats warped;
  TilePass(*this, level, {2, 2, 8, 1}, deformation.linear).run(deformation, [&](PairTile& tile) {
    tiler().keep_core(warped, fixed.size(level), tile.warp(), tile);
  });
  return warped;
}

Descriptors ImagePair::describe_moving(const Deformation& deformation, int level, int pooling) const {
  const int cell = 1 << pooling;
  Descriptors pooled;
  TilePass(*this, level, {greater(kDescriptorHalo, cell), cell, kDescribingBytes, 1}, deformation.linear)
      .run(deformation, [&](PairTile& tile) {
        tiler().keep_core(pooled, fixed.size(level + pooling), moving.describe(tile.warp(), level, pooling),
                          tile.coarser(pooling));
      });
  return pooled;
}

PairTile::PairTile(const ImagePair& pair, int level, const Tile& tile, const Box& moving_box)
    : Tile(tile), pair_(pair), level_(level), moving_box_(moving_box) {}

const Floats& PairTile::fixed() {
  if (!fixed_) fixed_ = pair_.fixed.read(level_, box);
  return fixed_;
}

const Descriptors& PairTile::fixed_descriptors() {
  if (!fixed_descriptors_) fixed_descriptors_ = pair_.fixed.describe(fixed(), level_, 0);
  return fixed_descriptors_;
}

Floats PairTile::warp() {
  if (!moving_) moving_ = pair_.moving.read(level_, moving_box_);
  // The fixed descriptors see repeated voxels at their faces too.
  return warp<false>(moving_, 1.5F);
}

Floats PairTile::warp_cubic() {
  if (!coefficients_) coefficients_ = spline_coefficients(pair_.moving.read(level_, moving_box_));
  return warp<true>(coefficients_, 0.01F);
}

/// `margin` is how far the moving image's outer voxels repeat.
template <bool Cubic>
Floats PairTile::warp(const Floats& values, float margin) const {
  Executor& executor = pair_.device();
  const Grid grid = pair_.moving.grid(level_);
  // Along a thin axis they repeat further, or any tilt would leave nothing to compare.
  const auto margin_for = [&](int side) { return side < 8 ? 3 : margin; };
  const Float3 margins{margin_for(grid.size.x), margin_for(grid.size.y), margin_for(grid.size.z)};
  const MovingImage<Cubic> moving{values, moving_box_.first.as<float>(),
                                  moving_from(pair_.fixed.grid(level_), linear, grid).as<float>(), -margins,
                                  (grid.size - 1).as<float>() + margins};
  if constexpr (!Cubic) {
    if (!nodes) return make_image<WarpByPose>(executor, box.size, 1, moving, box.first);
  }
  const Floats field = nodes ? nodes.shared() : Floats::zeros(executor, halved(box.size), 3);
  Floats warped(executor, box.size);
  executor.run(pairs_of(box.size), WarpByField<Cubic>{moving, box.first, field, warped});
  return warped;
}

TileShape PassShape::for_pose(const Mat3<double>& moving_from_fixed, Int3 moving_size) const {
  return {halo, granule, [=, *this](Int3 size) {
            const Double3 reached = turned_size(moving_from_fixed, size.as<double>()) + 2.0 * slack + 4.0;
            // Nodes round the size up, which counts in thin volumes.
            return bytes_per_voxel * count(halved(size) * 2) +
                   5 * count(lesser(reached, moving_size.as<double>()).as<int>());
          }};
}

TilePass::TilePass(const ImagePair& pair, int level, const PassShape& shape, const Affine& pose)
    : pair_(pair), level_(level), slack_(shape.slack) {
  const Grid fixed = pair.fixed.grid(level), moving = pair.moving.grid(level);
  tiles_ = pair.tiler().tiles(fixed.size, shape.for_pose(moving_from(fixed, pose, moving).linear, moving.size));
}

void TilePass::run(const Deformation& deformation, const Visit& visit) {
  const Field& own = deformation.field;
  const Field field = own.nodes ? own.on_level(greater(own.level, level_ + 1), pair_.fixed) : Field{};
  const Affine& linear = deformation.linear;
  const bool stays = tiles_.size() == 1 && pair_.tiler().stores_on_device();
  for (const Tile& tile : tiles_) {
    Floats nodes = field.fetch(level_ + 1, tile.box.coarser(1), pair_.fixed);
    if (!loaded_)
      loaded_.emplace(pair_, level_, tile,
                      stays ? Box{{}, pair_.moving.size(level_)} : moving_box(tile, linear, nodes));
    loaded_->linear = linear;
    loaded_->nodes = std::move(nodes);
    visit(*loaded_);
    loaded_->nodes = {};
    if (!stays) loaded_.reset();
  }
}

Box TilePass::moving_box(const Tile& tile, const Affine& linear, const Floats& nodes) const {
  const Grid node_grid = pair_.fixed.grid(level_ + 1).cropped(tile.box.coarser(1)), moving = pair_.moving.grid(level_);
  const Affine moving_from_node = moving_from(node_grid, linear, moving);
  const Double3 middle = moving_from_node((node_grid.size - 1).as<double>() / 2);
  const Double3 half = turned_size(moving_from_node.linear, (node_grid.size - 1).as<double>() / 2);
  Double3 low = middle - half, high = middle + half;
  if (nodes) {
    const Int3 columns{node_grid.size.x, 1, node_grid.size.z};
    const std::vector<float> values =
        make_image<BoundPlaces>(pair_.device(), columns, 6, nodes, moving_from_node.as<float>()).download();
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
