#include "core/registration/output/thinned_output.h"

#include "core/compute/filters.h"
#include "core/registration/output/output_stages.h"

namespace volmatch {
namespace {

Box between(Int3 first, Int3 end) { return {first, greater(end - first, Int3{})}; }

/// Goes back by so many layers from the faces of `part` that have a neighbour.
Box lagging(const Box& part, int layers, Int3 size) {
  Int3 end = part.end();
  for (int axis = 0; axis < 3; ++axis) end[axis] -= end[axis] < size[axis] ? layers : 0;
  return between(greater(part.first - layers, Int3{}), greater(end, Int3{}));
}

Box within(const Box& box, const Box& outer) { return {box.first - outer.first, box.size}; }

/// The field at a box of voxels, as nodes.
Floats thin(const Tiler& tiler, const NodeField& field, const Grid& grid, const Box& box) {
  Floats nodes(tiler.store(), box.size, 3);
  const StoredNodes all{field.nodes, {}, field.grid.size, grid.index_in(field.grid).as<float>()};
  tiler.store().run(nodes.all_slices(),
                    SampleNodes{all, box.first, (field.grid.spacing() / grid.spacing()).as<float>(), nodes});
  return nodes;
}

}  // namespace

FieldStatistics ThinnedOutput::write(const Tiler& tiler, const NodeField& field, const Grid& grid, const Box& part,
                                     VolumeSink& sink, const Tuning& tuning) {
  if (count(part.size) == 0) return {};
  if (part.size == grid.size) {
    if (const auto written = write_field_if_sound(tiler, field, grid, {part, part}, &sink)) return *written;
    NodeField thinned{field.linear, grid, thin(tiler, field, grid, part), {}, field.along};
    return write_unfolded_field(tiler, thinned, grid, {part, part}, &sink, tuning);
  }
  const Box final = lagging(part, kLag, grid.size), window = between(greater(final.first - 1, Int3{}), part.end());
  NodeField thinned{field.linear, grid.cropped(window), Floats::zeros(tiler.store(), window.size, 3), {}, field.along};
  // The last voxels that were written, and those that their differences took.
  thinned.held = (final.first - window.first) * 2;
  for (const Piece& piece : kept_) {
    const Box shared = between(greater(piece.box.first, window.first), lesser(piece.box.end(), window.end()));
    if (count(shared.size) == 0) continue;
    const Floats values = Floats::uploaded(tiler.store(), piece.values.data(), piece.box.size, 3);
    paste(Tiler::crop_to(tiler.store(), values, within(shared, piece.box)), thinned.nodes,
          within(shared, window).first);
  }
  paste(thin(tiler, field, grid, part), thinned.nodes, within(part, window).first);

  // Also what is kept back, since some of it will be held.
  const Tile checked{between(final.first, lagging(part, 1, grid.size).end()), window};
  if (!write_field_if_sound(tiler, thinned, grid, checked, nullptr))
    write_unfolded_field(tiler, thinned, grid, checked, nullptr, tuning);
  keep(thinned.nodes, window, part, grid.size);
  return write_field_if_sound(tiler, thinned, grid, {final, window}, &sink).value();
}

void ThinnedOutput::keep(const Floats& values, const Box& window, const Box& part, Int3 size) {
  std::erase_if(
      kept_, [&](const Piece& piece) { return least(part.end() - lesser(piece.box.end() + (kLag + 1), size)) >= 0; });
  const Int3 cut = greater(lagging(part, kLag + 1, size).end(), window.first);
  for (int corner = 1; corner < 8; ++corner) {
    const Int3 is_past = voxel_at(corner, Int3::all(2));
    const Box box = between(window.first + is_past * (cut - window.first), cut + is_past * (window.end() - cut));
    if (count(box.size) > 0)
      kept_.push_back({box, Tiler::crop_to(values.executor(), values, within(box, window)).download()});
  }
}

}  // namespace volmatch
