#include "app/library/jobs/held_transform.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/compute/cpu/cpu_executor.h"
#include "core/errors.h"
#include "core/fields/compose.h"
#include "core/geometry/tiling.h"
#include "io/transform_file.h"

namespace volmatch {
namespace {

/// Other programs write lists in ways that would pass for the name of a missing file.
void check_spelling(const Path& file) {
  std::error_code ignored;
  if (std::filesystem::exists(file, ignored)) return;
  const std::string name = file.string();
  // The parser has split ANTs's [FILE,1] in two.
  if (name == "0" || name == "1")
    throw UsageError("[FILE,", name, "] has no meaning here. Give the file, or what 'volmatch invert' makes of it.");
  if (const std::size_t mark = name.find_first_of(",; ");
      mark != name.npos && std::filesystem::is_regular_file(name.substr(0, mark), ignored)) {
    throw UsageError(name, ": give each transform as an argument of its own, in the order in which they act.");
  }
}

}  // namespace

HeldField HeldField::of(std::shared_ptr<const Volume> field) {
  HeldField held{field->grid};
  held.fetch = [field = std::move(field)] { return field; };
  *held.is_trusted = true;
  return held;
}

HeldField HeldField::of_matrix(const Affine& linear, const Grid& grid) {
  const auto fetch = [linear, grid] {
    return std::make_shared<const Volume>(compose(*make_cpu_executor(), linear, grid));
  };
  return {.grid = grid, .fetch = fetch, .fetched_bytes = 12 * grid.voxels(), .is_of_matrix = true};
}

std::shared_ptr<const Volume> HeldField::on_host() const {
  std::shared_ptr<const Volume> field = fetch();
  if (!field) throw UsageError("this needs the field, which cannot be read back from `out`");
  return field;
}

HeldTransform HeldTransform::of_field(Path name, HeldField field) {
  const Grid grid = field.grid;
  return {.name = std::move(name), .parts = {{std::move(field), grid.unit}}, .fixed = grid, .sets_unit = true};
}

HeldTransform HeldTransform::open(const Path& file, const Reading& reading) {
  check_spelling(file);
  if (!io::is_transform_file(file)) {
    const InputVolume input(file, reading, io::Content::kField);
    const auto read = [input] { return std::make_shared<const Volume>(input.read()); };
    return of_field(file, {.grid = input.grid(), .fetch = read, .fetched_bytes = input.bytes(), .file = file});
  }
  io::StoredTransform stored = io::read_transform(file);
  if (!stored.warning.empty()) reading.client().warn({file.string(), ": ", stored.warning});
  HeldTransform held{.name = file, .parts = {}, .frames_of_reference = stored.frames_of_reference};
  for (io::TransformPart& part : stored.parts) {
    if (Volume* field = std::get_if<Volume>(&part)) {
      check_finite(*field, file);
      held.parts.push_back({HeldField::of(std::make_shared<const Volume>(std::move(*field))), stored.unit});
    } else if (const Formula* formula = std::get_if<Formula>(&part)) {
      held.parts.push_back({*formula, stored.unit});
    } else {
      held.parts.push_back({std::get<Affine>(part), stored.unit});
    }
  }
  if (!held.is_linear()) held.fixed = held.first_field() != nullptr ? held.first_field()->grid : stored.grid;
  return held;
}

bool HeldTransform::is_linear() const {
  return std::ranges::all_of(parts, [](const Part& part) { return std::holds_alternative<Affine>(part.map); });
}

std::optional<Grid> HeldTransform::field_grid() const { return first_field() != nullptr ? first_field()->grid : fixed; }

void check_finite(const Volume& field, const Path& name) {
  const Int3 size = field.grid.size;
  for_each_row(size, [&](Int3 at) {
    const std::span<const float> row = field.as<float>().subspan(3 * offset_of(at, size), std::size_t{3} * size.x);
    const auto is_fault = [](float value) { return !std::isfinite(value); };
    if (std::ranges::count_if(row, is_fault) == 0) return;
    throw InputError(fmt::format("{}: the vector at voxel {}, {}, {} is NaN or infinite. Fill the field's gaps first.",
                                 name.string(), (std::ranges::find_if(row, is_fault) - row.begin()) / 3, at.y, at.z));
  });
}

}  // namespace volmatch
