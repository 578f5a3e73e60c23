#include "core/fields/strain.h"

#include <algorithm>

#include "core/fields/on_device.h"
#include "core/fields/sampling.h"
#include "core/fields/strain_jumps.h"
#include "core/fields/strain_stages.h"

namespace volmatch {
namespace {

using Gradients = Image<Mat3<float>>;

/// The result is right in `box` less half the window, and up to the faces of the field.
Gradients average_gradient(Executor& executor, const FieldGradient& gradient, const Box& box, int window) {
  const auto window_on = [&](const Gradients& image) {
    return Window<Mat3<float>>{image.data(), box, gradient.field.size};
  };
  Gradients done(executor, box.size), next(executor, box.size);
  executor.run(box.size, TabulateGradient{gradient, window_on(done)});
  for (int axis = 0; axis < 3; ++axis) {
    const auto in = window_on(done).as<const Mat3<float>>();
    executor.run(box.size, AverageGradient{in, gradient.region_at, Int3::unit(axis), window, window_on(next)}, window);
    std::swap(done, next);
  }
  return done;
}

void add_statistics(Strain& strain, const Regions* regions) {
  const Volume& volume = strain.volume;
  const int components = volume.components, parts = regions != nullptr ? int(regions->labels.size()) : 1;
  const RegionVoxels region_at{regions != nullptr ? whole<std::uint16_t>(regions->numbers)
                                                  : Window<const std::uint16_t>()};
  const Int3 size = volume.grid.size;
  const std::vector<Tally> tallies = tally_rows(size, parts * components, [&](Int3 at, std::span<Tally> sums) {
    const float* values = &volume.as<float>()[offset_of(at, size) * components];
    for (; at.x < size.x; ++at.x, values += components) {
      const int region = region_at(at);
      for (int index = 0; index < components && region != 0; ++index)
        sums[(region - 1) * components + index].add(values[index]);
    }
  });
  strain.components.resize(components);
  for (auto first = tallies.begin(); first != tallies.end(); first += components) {
    strain.by_region.emplace_back(first, first + components);
    for (int index = 0; index < components; ++index) strain.components[index].add(first[index]);
  }
}

/// The regions' numbers, with 0 on the ramps.
Volume without_ramps(const Regions* regions, const Grid& grid, std::span<const RampVoxel> ramps) {
  Volume volume(grid, PixelType::kUint16);
  const std::span<std::uint16_t> numbers = volume.as<std::uint16_t>();
  if (regions != nullptr) {
    std::ranges::copy(regions->numbers.as<std::uint16_t>(), numbers.begin());
  } else {
    std::ranges::fill(numbers, 1);
  }
  for (const RampVoxel& ramp : ramps) numbers[ramp.voxel] = 0;
  return volume;
}

/// `regions` are numbers, and may be null.
void fill_with_strain(const Workspace& workspace, const Volume& field, const Volume* regions,
                      const StrainOptions& options, const Volume& strain) {
  Executor& executor = workspace.executor;
  const Int3 size = field.grid.size;
  // Tiles of eight windows a side waste little on their halos, and fresh memory costs more than that.
  const std::int64_t most_averaged = count(Int3::all(greater(128, 8 * options.window)));
  for_each_tile(workspace, size, [&](const Box& tile, TileBudget& budget) {
    const Box averaged = tile.grown(Int3::all(options.window / 2), size), nodes = averaged.grown(Int3::all(1), size);
    if (!budget.take(strain, tile) || !budget.take(field, nodes)) return false;
    if (regions != nullptr && !budget.take(*regions, nodes)) return false;
    if (options.window > 1 && (count(averaged.size) > lesser(most_averaged, kMostTileVoxels) ||
                               !budget.take(2 * count(averaged.size) * std::int64_t{sizeof(Mat3<float>)}))) {
      return false;
    }
    const StagedBox in = StagedBox::uploaded(executor, field, nodes), out(executor, strain, tile);
    std::optional<StagedBox> numbers;
    if (regions != nullptr) numbers = StagedBox::uploaded(executor, *regions, nodes);
    const FieldGradient gradient{in.window<const Float3>(),
                                 {numbers ? numbers->window<const std::uint16_t>() : Window<const std::uint16_t>()},
                                 field.grid.index_from_physical().linear.as<float>()};
    const Gradients means =
        options.window > 1 ? average_gradient(executor, gradient, averaged, options.window) : Gradients();
    executor.run(tile.size,
                 MeasureStrain{gradient,
                               {means.data(), averaged, size},
                               options.measure,
                               strain.components,
                               tile.first,
                               out.window<float>()},
                 options.measure >= StrainMeasure::kHencky ? 10 : 1);
    out.download();
    return true;
  });
}

}  // namespace

Strain measure_strain(const Workspace& workspace, const Volume& field, const StrainOptions& options) {
  return measure_strain(workspace, field, {field.grid, PixelType::kFloat32, components_of(options.measure)}, options);
}

Strain measure_strain(const Workspace& workspace, const Volume& field, Volume room, const StrainOptions& options) {
  Executor& executor = workspace.executor;
  const Regions* regions = options.regions;
  if (field.is_on_device && !options.across_jumps && has_jumps(executor, field, regions)) {
    const Volume on_host = copy_to_host(executor, field);
    if (!room.is_on_device) return measure_strain(workspace, on_host, std::move(room), options);
    StrainOptions only_values = options;
    only_values.with_statistics = false;
    const Strain found = measure_strain(workspace, on_host, {room.grid, room.type, room.components}, only_values);
    executor.upload(room.memory.data(), found.volume.memory.data(), room.memory.size());
    return {std::move(room), {}, {}, found.ramp_voxels};
  }
  const std::vector<RampVoxel> ramps =
      options.across_jumps || field.is_on_device ? std::vector<RampVoxel>() : find_jumps(field, regions);
  const Volume parted = ramps.empty() ? Volume() : without_ramps(regions, field.grid, ramps);
  const Volume* numbers = !ramps.empty() ? &parted : regions != nullptr ? &regions->numbers : nullptr;
  fill_with_strain(workspace, field, numbers, options, room);
  Strain strain{std::move(room), {}, {}, std::ssize(ramps)};
  if (strain.volume.is_on_device) return strain;
  float* values = strain.volume.as<float>().data();
  const int components = strain.volume.components;
  for (const auto& [voxel, beside] : ramps)
    std::copy_n(values + beside * components, components, values + voxel * components);
  if (options.with_statistics) add_statistics(strain, regions);
  return strain;
}

}  // namespace volmatch
