#include "core/registration/tiles.h"

#include <algorithm>

#include "core/compute/filters.h"
#include "core/geometry/tiling.h"
#include "core/registration/output/output_stages.h"
#include "core/registration/quality/similarity.h"
#include "core/registration/schedule.h"

namespace volmatch {
namespace {

/// Tells which part of the moving volume a part of the fixed one needs.
class Reach {
 public:
  Reach(const NodeResult& coarse, const Grid& fixed, const Grid& moving)
      : size_(coarse.grid.size),
        moving_size_(moving.size),
        field_(coarse.field),
        node_from_fixed_(fixed.index_in(coarse.grid)),
        moving_from_node_(moving.index_from_physical() * coarse.linear * coarse.grid.physical_from_index) {}

  Box moving_box(const Box& fixed) const {
    // Between these samples the field bends little, and refinement moves it little.
    constexpr int kSamples = 9, kSlack = 8;
    Double3 low = Double3::all(1e9), high = -low;
    for (int index = 0; index < kSamples * kSamples * kSamples; ++index) {
      const Double3 share = voxel_at(index, Int3::all(kSamples)).as<double>() / double(kSamples - 1);
      const Double3 node = node_from_fixed_(fixed.first.as<double>() + (fixed.size - 1).as<double>() * share);
      const Double3 place = moving_from_node_(
          node + interpolate_linear(node, size_, [&](Int3 at) { return field_.vector(at).as<double>(); }));
      low = lesser(low, place);
      high = greater(high, place);
    }
    const Int3 first = nearest_inside(low, moving_size_).as<int>();
    return Box{first, nearest_inside(high, moving_size_).as<int>() + 1 - first}.grown(Int3::all(kSlack), moving_size_);
  }

 private:
  Int3 size_, moving_size_;
  FloatsIn field_;
  Affine node_from_fixed_, moving_from_node_;
};

/// A tile's share of each node along one axis. It falls from 1 to 0 across its core's face, as its neighbour's
/// rises, well before the tile's own face disturbs the field.
std::vector<float> blend_weights(int first, int size, int core_first, int core_end, int all, int half_ramp) {
  const auto rise = [&](int node, int face) {
    if (face <= 0 || face >= all) return face <= 0 ? 1.0F : 0.0F;
    return clamped((float(node - face) + 0.5F) / float(2 * half_ramp) + 0.5F, 0.0F, 1.0F);
  };
  std::vector<float> weights(size);
  for (int index = 0; index < size; ++index)
    weights[index] = rise(first + index, core_first) - rise(first + index, core_end);
  return weights;
}

void blend_into(const Floats& whole, const Floats& tile, Int3 first, const Box& core, Int3 half_ramp) {
  HostMemory memory(tile.values() * sizeof(float));
  const FloatsOut values{reinterpret_cast<float*>(memory.data()), tile.size()};
  tile.download_to(values.data);
  std::vector<float> weights[3];
  for (int axis = 0; axis < 3; ++axis) {
    weights[axis] = blend_weights(first[axis], values.size[axis], core.first[axis], core.end()[axis],
                                  whole.size()[axis], half_ramp[axis]);
  }
  for_each_row(values.size, [&](Int3 row) {
    const float weight = weights[1][row.y] * weights[2][row.z];
    for (int channel = 0; channel < tile.channels() && weight > 0; ++channel) {
      float* out = &whole.view()(first + row, channel);
      const float* in = &values(row, channel);
      for (int x = 0; x < values.size.x; ++x) out[x] += weight * weights[0][x] * in[x];
    }
  });
}

Floats starting_field(Executor& executor, const NodeResult& coarse, const Grid& nodes) {
  const Floats field(coarse.field.executor(), nodes.size, 3);
  field.executor().run(field.all_slices(), SampleNodes{coarse.field, nodes.index_in(coarse.grid).as<float>(),
                                                       (coarse.grid.spacing() / nodes.spacing()).as<float>(), field});
  return Floats::uploaded(executor, field.data(), nodes.size, 3);
}

}  // namespace

NodeResult refine_in_tiles(Executor& executor, Executor& host, const Scan& fixed, const Scan& moving, Layout& layout,
                           const NodeResult& coarse, const RegistrationSettings& settings, const Progress& progress) {
  const auto [fixed_sampling, moving_sampling] = layout.fine;
  const Grid fixed_grid = fixed_sampling.shrunk(fixed.grid()), moving_grid = moving_sampling.shrunk(moving.grid());
  const Reach reach(coarse, fixed_grid, moving_grid);
  const auto with_margin = [&](const Box& core) {
    return core.grown(Int3::all(layout.tile_margin()), fixed_grid.size);
  };
  const Int3 core_size = layout.choose_cores(fixed_grid.size, [&](Int3 size) {
    return std::ranges::all_of(split_into_tiles(fixed_grid.size, size), [&](const Box& core) {
      return layout.tile_fits(with_margin(core).size, reach.moving_box(with_margin(core)).size);
    });
  });
  const std::vector<Box> cores = split_into_tiles(fixed_grid.size, core_size);
  layout.plan.tile = core_size * fixed_sampling.shrink;
  layout.plan.tiles = std::ssize(cores);

  const Grid nodes = level_grid(fixed_sampling.subdivided(fixed_grid), 1);
  NodeResult result{nodes, coarse.linear, Floats::zeros(host, nodes.size, 3),
                    settings.with_confidence ? Floats::zeros(host, nodes.size) : Floats()};
  const auto in_nodes = [&, parts = fixed_sampling.parts](const Box& box) {
    return Box{box.first * parts / 2, halved(box.size * parts)};
  };
  for (std::size_t index = 0; index < cores.size(); ++index) {
    const Box tile = with_margin(cores[index]);
    const ImagePair pair{fixed.load(executor, fixed_sampling, tile, layout.buffer_bytes()),
                         moving.load(executor, moving_sampling, reach.moving_box(tile), layout.buffer_bytes())};
    const int level = layout.halvings - 1;
    Deformation deformation{
        coarse.linear, {starting_field(executor, coarse, pair.fixed.grid(level + 1)), level + 1}, coarse.stiffness};
    refine_from(pair, level, settings.smoothness, true, deformation, progress.step(index, cores.size()));

    const Int3 half_ramp = fixed_sampling.parts * (layout.tile_margin() / 4);
    blend_into(result.field, deformation.field.nodes, in_nodes(tile).first, in_nodes(cores[index]), half_ramp);
    if (settings.with_confidence) {
      blend_into(result.confidence, measure_confidence(pair, deformation), in_nodes(tile).first, in_nodes(cores[index]),
                 half_ramp);
    }
  }
  return result;
}

}  // namespace volmatch
