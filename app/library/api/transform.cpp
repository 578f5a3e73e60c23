#include "app/library/api/conversions.h"
#include "app/library/api/entry.h"
#include "app/library/api/result_data.h"
#include "app/library/api/sources.h"
#include "app/library/tools/tool_call.h"
#include "core/fields/compose.h"
#include "io/transform_file.h"

namespace volmatch {
namespace {

/// Null unless it is all that the transform has.
const HeldField* only_field_of(const HeldTransform& transform) {
  return transform.parts.size() == 1 ? transform.first_field() : nullptr;
}

HeldTransform load_whole(const Path& file, const JobOptions& options) {
  HeldTransform transform = HeldTransform::open(from_public(file, "the transform"), Reading(options, {}));
  if (const HeldField* waiting = transform.first_field(); waiting != nullptr && waiting->fetched_bytes > 0) {
    const std::shared_ptr<const Volume> field = waiting->on_host();
    check_finite(*field, file);
    transform.parts[0].map = HeldField::of(field);
  }
  return transform;
}

bool is_packed_field_on_gpu(const api::Array& array) {
  const api::Header& header = array.header;
  const auto [x, y, z] = header.size;
  const bool is_interleaved = array.strides
                                  ? *array.strides == api::Index{12, 12 * x, 12 * x * y} && array.channel_stride == 4
                                  : !header.is_planar;
  return array.gpu && array.data != nullptr && is_interleaved && header.type == api::PixelType::kFloat32 &&
         header.frames == 1 && header.channels == 3 && header.nifti.empty();
}

HeldTransform hold_field(api::Array array, const JobOptions& options) {
  const std::string name = "the field array";
  HeldField held;
  if (is_packed_field_on_gpu(array)) {
    held = lent_field(array.data, from_public(array.header, name), array.gpu, options);
  } else {
    const std::shared_ptr<const Volume> field = shared(
        InputVolume(to_input(api::Volume(array), "field", options), Reading(options, {}), io::Content::kField).read());
    check_finite(*field, name);
    held = HeldField::of(field);
  }
  held.is_bare = !array.header.geometry && array.header.nifti.empty();
  return HeldTransform::of_field(name, std::move(held));
}

}  // namespace

api::Image hand_out(const HeldField& field) {
  const std::shared_ptr<const Volume> vectors = field.on_host();
  *field.is_trusted = false;
  // The image may outlive what was lent.
  return to_public(vectors == field.lent ? shared(copy_of(*vectors)) : vectors);
}

void write_field(const HeldField& field, const Path& file, const JobOptions& options) {
  check_distinct_files({field.file}, {file}, options);
  io::check_volume_output(file, field.grid);
  io::write_volume(file, *field.on_host(), options.writing());
}

namespace api {

Transform Transform::load(const std::filesystem::path& file, const CommonOptions& common) {
  return entered(common, [&](const JobOptions& options) { return Transform(shared(load_whole(file, options))); });
}

Transform Transform::of_matrix(const Matrix& matrix) {
  return entered({}, [&](const JobOptions&) {
    return Transform(shared(HeldTransform(*std::get<1>(to_argument(matrix, "the matrix")))));
  });
}

Transform Transform::of_field(const Array& field, const CommonOptions& common) {
  return entered(common, [&](const JobOptions& options) { return Transform(shared(hold_field(field, options))); });
}

std::optional<Matrix> Transform::matrix() const {
  if (!transform_->is_linear()) return std::nullopt;
  Affine whole;
  for (const HeldTransform::Part& part : transform_->parts) whole = std::get<Affine>(part.map) * whole;
  return to_public(whole);
}

std::optional<Header> Transform::field_header() const {
  const std::optional<Grid> grid = transform_->field_grid();
  return grid ? std::optional(to_public(*grid, volmatch::PixelType::kFloat32, 3)) : std::nullopt;
}

std::optional<Index> Transform::likely_moving_size() const {
  if (transform_->moving) return to_public(transform_->moving->grid.size);
  return transform_->fixed ? std::optional(to_public(transform_->fixed->size)) : std::nullopt;
}

Image Transform::field(const CommonOptions& common) const {
  return entered(common, [&](const JobOptions& options) {
    if (const HeldField* field = only_field_of(*transform_)) return hand_out(*field);
    ToolCall call(options, {*this});
    const TransformInput input = call.open_transforms({}, Reading(options, {}));
    return to_public(shared(volmatch::compose(call.workspace(), input.read(), input.output_grid())));
  });
}

void Transform::save(const std::filesystem::path& file, const CommonOptions& common) const {
  const HeldField* field = only_field_of(*transform_);
  if (field == nullptr || io::names_transform_output(file)) {
    api::compose({*this}, {.out = file}, common);
    return;
  }
  enter(common, [&](const JobOptions& options) { write_field(*field, from_public(file, "the output"), options); });
}

}  // namespace api
}  // namespace volmatch
