#include "app/library/jobs/transform_input.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/library/address_of.h"
#include "app/library/jobs/device.h"
#include "core/errors.h"
#include "core/fields/on_device.h"
#include "core/fields/point_map.h"

namespace volmatch {
namespace {

/// The same vectors on a grid of the same size.
std::shared_ptr<const Volume> placed_on(const Grid& grid, const std::shared_ptr<const Volume>& field) {
  const auto both = std::make_shared<std::pair<std::shared_ptr<const Volume>, Volume>>(field, field->view());
  both->second.grid = grid;
  return {both, &both->second};
}

/// In place if `is_own` says that nobody else has the field.
std::shared_ptr<const Volume> scaled_vectors(std::shared_ptr<const Volume> field, double scale, bool is_own) {
  if (!is_own) field = std::make_shared<const Volume>(copy_of(*field));
  for (Volume vectors = field->view(); float& component : vectors.as<float>()) component = float(component * scale);
  return field;
}

}  // namespace

TransformInput::TransformInput(const std::vector<TransformArgument>& transforms, std::optional<InputVolume> like,
                               const Reading& reading)
    : client_(reading.client()), like_(std::move(like)) {
  if (transforms.empty()) throw UsageError("TRANSFORM is required: a field or a linear transform");
  if (like_) unit_giver_ = like_->place();
  for (const TransformArgument& argument : transforms) {
    const Path* file = std::get_if<Path>(&argument);
    HeldTransform& held =
        transforms_.emplace_back(file != nullptr ? HeldTransform::open(*file, reading) : *std::get<1>(argument));
    const HeldField* field = held.first_field();
    files_.push_back(file != nullptr ? *file : field != nullptr ? field->file : Path());
    if (field != nullptr && field->is_bare && like_ && field->grid.size == like_->grid().size) {
      HeldField placed = *field;
      placed.grid = like_->grid();
      held = HeldTransform::of_field(held.name, std::move(placed));
    }
    if (!held.sets_unit) continue;
    const Place place{held.name, *held.fixed};
    if (unit_giver_) require_comparable(place, *unit_giver_);
    if (!unit_giver_) unit_giver_ = place;
  }
}

InputVolume TransformInput::open(const Input& input, const Reading& reading, const std::optional<Place>& twin,
                                 io::Content content) {
  if (twin && unit_giver_) return InputVolume::beside(*twin, input, reading, content);
  if (unit_giver_) return {input, reading, *unit_giver_, content};
  InputVolume volume(input, reading, content);
  unit_giver_ = volume.place();
  return volume;
}

bool TransformInput::is_linear() const { return std::ranges::all_of(transforms_, &HeldTransform::is_linear); }

bool TransformInput::has_formula() const {
  const auto is_formula = [](const HeldTransform::Part& part) { return std::holds_alternative<Formula>(part.map); };
  return std::ranges::any_of(transforms_,
                             [&](const HeldTransform& held) { return std::ranges::any_of(held.parts, is_formula); });
}

LengthUnit TransformInput::unit() const { return stated_unit().value_or(LengthUnit{}); }

std::optional<LengthUnit> TransformInput::stated_unit() const {
  if (unit_giver_) return unit_giver_->grid.unit;
  for (const HeldTransform& held : transforms_) {
    if (held.parts.front().unit) return held.parts.front().unit;
  }
  return std::nullopt;
}

Grid TransformInput::in_own_unit(const std::optional<Grid>& grid) const {
  const HeldTransform::Part& start = first().parts.front();
  if (grid) return Grid{grid->size, grid->physical_from_index, start.unit.value_or(unit())}.in_unit(unit());
  const char* cause = is_linear()                                 ? " is linear"
                      : std::holds_alternative<Affine>(start.map) ? " acts first and starts with a linear part"
                                                                  : " starts with a B-spline";
  throw UsageError(first().name.string(), cause, ", so it has no grid for the output; give ", client_.option("like"),
                   " an image");
}

std::optional<Place> TransformInput::moving() const {
  if (!last().moving) return std::nullopt;
  return Place{last().moving->name, last().moving->grid.in_unit(unit())};
}

void TransformInput::check_direction(const InputVolume* moving) const {
  const auto check = [](const HeldTransform& held, const InputVolume* volume, int wrong_end) {
    const auto& frames = held.frames_of_reference;
    if (!volume || !volume->header().dicom || frames[0] == frames[1] || frames[wrong_end].empty()) return;
    if (volume->header().dicom->frame_of_reference != frames[wrong_end]) return;
    throw InputError(
        fmt::format("{}: {} is its {} series, so it leads the other way. Give what 'volmatch invert' makes of it.",
                    held.name.string(), volume->path().string(), wrong_end == 0 ? "fixed" : "moving"));
  };
  check(first(), address_of(like_), 1);
  check(last(), moving, 0);
}

std::int64_t TransformInput::bytes() const {
  std::int64_t bytes = has_output_grid() && has_formula() ? 12 * output_grid().voxels() : 0;
  for (const HeldTransform& held : transforms_)
    bytes += held.first_field() != nullptr ? held.first_field()->fetched_bytes : 0;
  return bytes;
}

Transform TransformInput::read(Executor* device) const {
  Transform transform;
  for (const HeldTransform& held : transforms_) {
    for (const HeldTransform::Part& part : held.parts)
      transform = transform.then(read(part, held.name, has_formula() ? nullptr : device));
  }
  return transform;
}

Transform TransformInput::read(const HeldTransform::Part& part, const Path& name, Executor* device) const {
  const LengthUnit own = part.unit.value_or(unit());
  const double scale = Grid{{}, {}, own}.in_unit(unit()).spacing().x;
  if (const Affine* linear = std::get_if<Affine>(&part.map)) return Affine{linear->linear, linear->offset * scale};
  if (const Formula* formula = std::get_if<Formula>(&part.map)) return Transform(formula->scaled(scale));
  const HeldField& held = std::get<HeldField>(part.map);
  const Grid grid = Grid{held.grid.size, held.grid.physical_from_index, own}.in_unit(unit());
  // A field that is not finite goes to the host, which finds the voxel at fault.
  if (device != nullptr && held.gpu && gpu_name(*held.gpu) == device->id() && scale == 1 &&
      is_finite(*device, *held.lent))
    return Transform(placed_on(grid, held.lent));
  std::shared_ptr<const Volume> field = held.on_host();
  if (!*held.is_trusted) check_finite(*field, name);
  if (scale != 1) field = scaled_vectors(std::move(field), scale, held.fetched_bytes > 0);
  return Transform(placed_on(grid, field));
}

bool has_field_on_device(const Transform& transform) {
  return std::ranges::any_of(transform.links(),
                             [](const Transform::Link& link) { return link.field && link.field->is_on_device; });
}

void warn_beyond_fields(const Transform& transform, const Grid& grid, const Client& client) {
  if (transform.is_linear() || has_field_on_device(transform)) return;
  if (transform.is_one_field() && transform.links()[0].field->grid.coincides_with(grid)) return;
  if (const double share = share_beyond_fields(transform, grid); share > 0) {
    client.warn(fmt::format(
        "about {:.0f}% of the output lies beyond {}", std::ceil(100 * share),
        transform.has_formula() ? "the region for which a transform was made" : "a field, which moves nothing there"));
  }
}

}  // namespace volmatch
