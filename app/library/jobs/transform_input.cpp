#include "app/library/jobs/transform_input.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/library/address_of.h"
#include "core/errors.h"
#include "core/fields/point_map.h"
#include "core/geometry/tiling.h"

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

bool is_affine(const io::TransformPart& part) { return std::holds_alternative<Affine>(part); }

}  // namespace

TransformInput::TransformInput(const std::vector<Path>& files, const Path& like, const Reading& reading)
    : TransformInput(files,
                     like.empty() ? std::nullopt : std::optional(InputVolume(like, reading, io::Content::kEither)),
                     reading) {}

TransformInput::TransformInput(const std::vector<Path>& files, std::optional<InputVolume> like, const Reading& reading)
    : like_(std::move(like)), unit_giver_(like_) {
  if (files.empty()) throw UsageError("TRANSFORM is required: a field or a linear transform");
  for (const Path& file : files) {
    check_spelling(file);
    if (!io::is_transform_file(file)) {
      parts_.push_back({file, open(file, reading, io::Content::kField)});
      continue;
    }
    io::StoredTransform stored = io::read_transform(file);
    if (const Volume* field = std::get_if<Volume>(&stored.parts[0])) stored.grid = field->grid;
    if (parts_.empty() && !std::ranges::all_of(stored.parts, is_affine)) stated_grid_ = stored.grid;
    if (!stored.warning.empty()) reading.client().warn({file.string(), ": ", stored.warning});
    for (io::TransformPart& part : stored.parts)
      parts_.push_back({file, {}, std::move(part), stored.unit, stored.frames_of_reference});
  }
}

InputVolume TransformInput::open(const Path& path, const Reading& reading, io::Content content) {
  return unit_giver_ ? InputVolume(path, reading, unit_giver_->place(), content)
                     : unit_giver_.emplace(path, reading, content);
}

bool TransformInput::is_linear() const { return std::ranges::all_of(parts_, &Part::is_linear); }

LengthUnit TransformInput::unit() const {
  if (unit_giver_) return unit_giver_->grid().unit;
  const auto stating = std::ranges::find_if(parts_, [](const Part& part) { return part.unit.has_value(); });
  return stating != parts_.end() ? *stating->unit : LengthUnit{};
}

bool TransformInput::has_output_grid() const { return like_ || parts_[0].field || stated_grid_; }

Grid TransformInput::output_grid() const {
  const Part& first = parts_[0];
  if (!has_output_grid()) {
    const char* cause = is_linear()         ? " is linear"
                        : first.is_linear() ? " acts first and starts with a linear part"
                                            : " starts with a B-spline";
    throw UsageError(first.file.string(), cause, ", so it has no grid for the output; give --like IMAGE");
  }
  if (like_ || first.field) return (like_ ? like_ : first.field)->grid();
  Grid grid = *stated_grid_;
  grid.unit = first.unit.value_or(unit());
  return grid.in_unit(unit());
}

void TransformInput::check_direction(const InputVolume* moving) const {
  const auto check = [](const Part& part, const InputVolume* volume, int wrong_end) {
    const auto& frames = part.frames_of_reference;
    if (!volume || !volume->header().dicom || frames[0] == frames[1] || frames[wrong_end].empty()) return;
    if (volume->header().dicom->frame_of_reference != frames[wrong_end]) return;
    throw InputError(
        fmt::format("{}: {} is its {} series, so it leads the other way. Give what 'volmatch invert' makes of it.",
                    part.file.string(), volume->path().string(), wrong_end == 0 ? "fixed" : "moving"));
  };
  check(parts_.front(), address_of(like_), 1);
  check(parts_.back(), moving, 0);
}

std::int64_t TransformInput::bytes() const {
  std::int64_t bytes = 0;
  for (const Part& part : parts_) bytes += part.field ? part.field->bytes() : 0;
  const auto is_formula = [](const Part& part) { return std::holds_alternative<Formula>(part.stored); };
  return bytes + (has_output_grid() && std::ranges::any_of(parts_, is_formula) ? 12 * output_grid().voxels() : 0);
}

Transform TransformInput::read() {
  Transform transform;
  for (Part& part : parts_) transform = transform.then(read(part));
  return transform;
}

Transform TransformInput::read(Part& part) const {
  const double scale = Grid{{}, {}, part.unit.value_or(unit())}.in_unit(unit()).spacing().x;
  if (part.is_linear()) {
    const Affine& linear = std::get<Affine>(part.stored);
    return Affine{linear.linear, linear.offset * scale};
  }
  if (const Formula* formula = std::get_if<Formula>(&part.stored)) return Transform(formula->scaled(scale));
  Volume field = part.field ? part.field->read() : std::get<Volume>(std::move(part.stored));
  check_finite(field, part.file);
  field.grid.unit = part.unit.value_or(unit());
  field.grid = field.grid.in_unit(unit());
  if (scale != 1) {
    for (float& component : field.as<float>()) component = float(component * scale);
  }
  return Transform(std::move(field));
}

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

void warn_beyond_fields(const Transform& transform, const Grid& grid, const Client& client) {
  if (const double share = share_beyond_fields(transform, grid); share > 0) {
    client.warn(fmt::format(
        "about {:.0f}% of the output lies beyond {}", std::ceil(100 * share),
        transform.has_formula() ? "the region for which a transform was made" : "a field, which moves nothing there"));
  }
}

}  // namespace volmatch
