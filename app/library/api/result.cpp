#include "app/library/api/conversions.h"
#include "app/library/api/entry.h"
#include "app/library/api/result_data.h"
#include "app/library/api/sinks.h"
#include "app/library/api/sources.h"
#include "app/library/jobs/inverse_message.h"
#include "app/library/jobs/option_values.h"
#include "app/library/jobs/transform_input.h"
#include "app/library/jobs/warped_options.h"
#include "app/library/transforms.h"
#include "core/available_memory.h"
#include "io/write_volume.h"

namespace volmatch {
namespace {

std::shared_ptr<const Volume> field_of(const api::ResultData& result) {
  if (result.field) return result.field;
  return shared(fetch_field(result.out, result.field_grid, result.options));
}

/// The caller can write to the field, so it is checked each time.
std::shared_ptr<const Volume> usable_field_of(const api::ResultData& result) {
  std::shared_ptr<const Volume> field = field_of(result);
  check_finite(*field, "the field");
  return field;
}

/// The whole map, with the field that it borrows.
struct FoundMap {
  std::shared_ptr<const Volume> field;
  Transform transform;

  explicit FoundMap(const api::ResultData& result)
      : field(result.is_deformable ? usable_field_of(result) : nullptr),
        transform(field ? Transform::borrowing(*field) : result.linear) {}
};

/// As the moving volume was read. Its frame and its channel are not meant for an image that has only one.
Reading reading_for(const Input& image, JobOptions options) {
  if (!image.lent && (options.frame || options.channel) &&
      io::read_header(image.path, {io::Content::kEither, options.spacing, options.series}).series.volumes() == 1) {
    options.frame = options.channel = std::nullopt;
  }
  return {options, {image}};
}

Volume warp_image(const api::ResultData& result, const api::Volume& image, const api::WarpOptions& given) {
  if (given.background) kBackgroundLimits.checked(*given.background, Setting::kBackground);
  const WarpedOptions options{given.background, Interpolation(given.interpolation)};
  const Input named = to_input(image, "image", result.options, given.stop);
  const InputVolume input = InputVolume::beside(result.moving, named, reading_for(named, result.options));
  const PixelType type = input.header().type;
  options.check(type);
  if (given.out) io::check_series_output(from_public(*given.out, "`out`"), result.fixed_grid, type);
  const FoundMap found(result);
  const Box box = result.has_region ? reached_voxels(found.transform, result.fixed_grid, input.grid(), kWarpMargin)
                                    : Box{{}, input.grid().size};
  require_host_memory((count(box.size) + result.fixed_grid.voxels()) * size_of(type), "warping");
  Call call(result.options, given.stop);
  const Volume voxels = result.has_region ? copy_box_of(*input.open(), box) : input.read();
  Volume warped =
      warp({call, result.options.memory}, voxels, found.transform, result.fixed_grid, options.for_image(voxels));
  if (given.out) io::write_volume(*given.out, warped);
  return warped;
}

Volume invert_field_of(const api::ResultData& result, std::stop_token stop) {
  const std::shared_ptr<const Volume> field = usable_field_of(result);
  const Transform transform = Transform::borrowing(*field);
  const Grid& moving = result.moving.grid;
  const Grid grid = result.has_region ? moving.cropped(reached_voxels(transform, result.fixed_grid, moving)) : moving;
  require_host_memory(12 * grid.voxels(), "the inverse");
  Call call(result.options, std::move(stop));
  Inverse inverse = invert({call, result.options.memory}, transform, grid);
  tell_inverse_quality(inverse, result.options.client);
  return std::move(inverse.field);
}

std::vector<api::Point> map_all(const api::ResultData& result, std::span<const api::Point> points, bool inverse) {
  const FoundMap found(result);
  const PointMap map(found.transform);
  std::vector<api::Point> mapped;
  mapped.reserve(points.size());
  for (const api::Point& given : points) {
    const Double3 point = from_public(given);
    if (!std::isfinite(float(length(point))))
      throw InputError("point ", std::to_string(mapped.size()), " is NaN or infinite");
    mapped.push_back(to_public((inverse ? map.backward(point) : map.forward(point)).place));
  }
  return mapped;
}

void save_result(const api::ResultData& result, const Path& file, bool compress) {
  if (io::names_transform_output(file)) return io::write_transform(file, result.linear, result.fixed_grid.unit);
  io::check_volume_output(file, result.field_grid);
  io::write_volume(file, *field_of(result), {compress});
}

}  // namespace

namespace api {

bool Result::matched() const { return data_->matched; }
const std::string& Result::summary() const { return data_->summary; }
Matrix Result::linear() const { return to_public(data_->linear); }
Header Result::header() const { return to_public(data_->field_grid, volmatch::PixelType::kFloat32); }

Image Result::field() const {
  return entered([&] { return to_public(field_of(*data_)); });
}

std::optional<Image> Result::confidence() const {
  return data_->confidence ? std::optional(to_public(data_->confidence)) : std::nullopt;
}

std::optional<Image> Result::uncertainty() const {
  return data_->uncertainty ? std::optional(to_public(data_->uncertainty)) : std::nullopt;
}

Image Result::warp(const Volume& image, const WarpOptions& options) const {
  return entered([&] { return to_public(shared(warp_image(*data_, image, options))); });
}

Image Result::inverse(std::stop_token stop) const {
  return entered([&] { return to_public(shared(invert_field_of(*data_, std::move(stop)))); });
}

std::vector<Point> Result::map_points(std::span<const Point> points, bool inverse) const {
  return entered([&] { return map_all(*data_, points, inverse); });
}

void Result::save(const std::filesystem::path& file, bool compress) const {
  enter([&] { save_result(*data_, from_public(file, "the output"), compress); });
}

}  // namespace api
}  // namespace volmatch
