#include "app/library/api/conversions.h"
#include "app/library/api/entry.h"
#include "app/library/api/sources.h"
#include "app/library/tools/frame_motion.h"
#include "app/library/tools/tool_call.h"
#include "app/library/transforms.h"
#include "core/available_memory.h"
#include "core/compute/array_holder.h"

namespace volmatch {
namespace {

/// 1 at the voxels of `grid` that the transform takes into the volume `image`.
Volume coverage_of(const Workspace& workspace, const Grid& image, const Transform& transform, const Grid& grid) {
  Volume ones(image, PixelType::kUint8);
  std::ranges::fill(ones.as<std::uint8_t>(), 1);
  return warp(workspace, ones, transform, grid, {Interpolation::kLabels});
}

void fill_uncovered(Volume& image, const Volume& coverage, double background) {
  visit_type(image.type, [&]<class T>(T) {
    const std::span<T> values = image.as<T>();
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (coverage.as<std::uint8_t>()[at] == 0) values[at] = T(background);
    }
  });
}

class WarpCall {
 public:
  /// Checks the headers and the output. The arguments must outlive it.
  WarpCall(const api::Volume& image, const api::Transforms& transforms, const api::WarpOptions& given,
           const JobOptions& options)
      : given_(given),
        is_motion_alone_(given.motion && transforms.empty()),
        warped_(from_public(given.background, given.interpolation)),
        out_(from_public(given.out, options.client.option("out"))),
        call_(options, is_motion_alone_ ? api::Transforms{to_public(Affine{})} : transforms, gpu_of(image)) {
    const auto* array = std::get_if<api::Array>(&image);
    if (array != nullptr && call_.computes_on(array->gpu) && has_packed_volumes(*array) && !call_.ends_in_region())
      image_gpu_ = array->gpu;
    const Input named = to_input(image, "image", call_.options(), image_gpu_ ? &holder_ : nullptr);
    const Input like = to_input(given.like, "like", call_.options());
    TransformInput& input = input_.emplace(call_.open_transforms(like, Reading(call_.options(), {named, like})));
    const JobOptions for_image = call_.options_for_moving(named, given.whole_series || given.motion);
    const Reading reading = input.moving() ? Reading(for_image, {named}) : Reading(for_image, {named, like});
    image_ = input.open(named, reading, input.moving(), io::Content::kSeries);
    input.check_direction(&*image_);
    warped_.check(image_->header().type);
    grid_ = is_motion_alone_ && !given.like ? image_->grid() : input.image_grid();
    if (given.motion) motion_.emplace(*given.motion, *image_, for_image);

    std::vector<Path> files = motion_ ? motion_->files() : std::vector<Path>();
    files.insert(files.end(), input.files().begin(), input.files().end());
    files.insert(files.end(), {named.file(), like.file()});
    check_distinct_files(files, {out_}, call_.options());
    if (!out_.empty()) io::check_series_output(out_, grid_, image_->header().type, image_->header().series);
  }

  api::ImageAndSummary run(const api::CommonOptions& common) {
    read();
    call_.summary().reading_done();
    warn_beyond_fields(transform_, grid_, call_.client());
    if (!given_.like && !input_->moving() && least(grid_.spacing()) > 1.9 * least(image_->grid().spacing())) {
      call_.client().note({"The output has the field's grid, which is coarser than the image; ",
                           call_.client().option("like"), " gives it another"});
    }
    const Workspace workspace = call_.workspace();
    if (transform_.has_formula()) transform_ = Transform(compose(workspace, transform_, grid_));
    std::optional<ResultRoom> room;
    if (given_.returns_image) {
      room.emplace(to_public(grid_, image_->header().type, series_.shape), grid_, common,
                   out_.empty() && !needs_coverage() ? image_gpu_ : std::nullopt, workspace.executor);
    }
    replace_by_warped(workspace, room);
    api::Image image = room ? room->finish() : api::Image();
    call_.summary().computing_done();

    if (!out_.empty()) io::write_series(out_, series_, call_.options().writing());
    return {std::move(image), call_.summary().finish()};
  }

 private:
  /// A frame's faces repeat, but only for the voxels that the list takes into the reference.
  bool needs_coverage() const { return motion_ && !warped_.background && (!is_motion_alone_ || given_.like); }

  void read() {
    const io::VolumeHeader& header = image_->header();
    const std::int64_t volumes = header.series.volumes(), voxel_bytes = size_of(header.type);
    if (call_.ends_in_region() && volumes == 1 && !motion_) {
      // The image may be larger than memory.
      transform_ = input_->read();
      const Box box = reached_voxels(transform_, grid_, image_->grid(), kWarpMargin);
      require_host_memory((count(box.size) + grid_.voxels()) * voxel_bytes, "warping");
      series_.volumes.push_back(copy_box_of(*image_->open(), box));
      return image_->require_unchanged();
    }
    const std::int64_t in = image_->is_borrowed() ? 0 : image_->grid().voxels(), out = grid_.voxels();
    const std::int64_t held =
        given_.returns_image ? (in + out) * volumes : greater(in, out) * volumes + lesser(in, out);
    if (!image_gpu_) require_host_memory(input_->bytes() + held * voxel_bytes, "warping");
    const auto read_transform = [&] { transform_ = input_->read(call_.holder_of_fields()); };
    const auto read_image = [&] { series_ = image_->borrow_series(); };
    read_both(read_transform, read_image, image_->is_lazy());
  }

  /// Each result replaces its frame or channel, so that a series is held only once.
  void replace_by_warped(const Workspace& workspace, const std::optional<ResultRoom>& room) {
    std::vector<WarpOptions> channels(series_.shape.channels);
    for (int channel = 0; channel < std::ssize(channels); ++channel)
      channels[channel] = warped_.for_image(series_.at(0, channel), &workspace.executor);
    const Volume coverage = needs_coverage() ? coverage_of(workspace, image_->grid(), transform_, grid_) : Volume();
    for (int index = 0; index < series_.shape.volumes(); ++index) {
      Volume& image = series_.volumes[index];
      const WarpOptions& options = channels[index % channels.size()];
      Volume warped = room ? room->volume(index) : Volume(grid_, image.type);
      if (motion_) {
        const Transform whole = transform_.then(motion_->read(index));
        warp_into(workspace, image, whole.has_formula() ? Transform(compose(workspace, whole, grid_)) : whole, warped,
                  warped_.for_frames());
      } else {
        warp_into(workspace, image, transform_, warped, options);
      }
      if (needs_coverage()) fill_uncovered(warped, coverage, options.background);
      image = std::move(warped);
    }
  }

  const api::WarpOptions& given_;
  bool is_motion_alone_;
  WarpedOptions warped_;
  Path out_;
  ToolCall call_;
  /// Set if the image is used where it lies on a GPU.
  std::optional<int> image_gpu_;
  ArrayHolder holder_;
  std::optional<TransformInput> input_;
  std::optional<InputVolume> image_;
  std::optional<FrameMotion> motion_;
  Grid grid_;
  Transform transform_;
  io::Series series_;
};

api::Image tabulate_sampling_grid(const api::Volume& moving, const api::Transforms& transforms,
                                  const std::optional<api::Volume>& given_like, const JobOptions& options,
                                  const api::CommonOptions& common) {
  ToolCall call(options, transforms, gpu_of(moving));
  // Only its header is read.
  ArrayHolder holder;
  const Input named = to_input(moving, "moving", call.options(), &holder),
              like = to_input(given_like, "like", call.options());
  TransformInput input = call.open_transforms(like, Reading(call.options(), {named, like}));
  const Reading reading(call.options_for_moving(named, /*whole_series=*/true), {named});
  const InputVolume image = input.open(named, reading, input.moving(), io::Content::kEither);
  input.check_direction(&image);
  const Grid grid = input.image_grid();
  const std::optional<int> gpu = call.computes_on(gpu_of(moving)) ? gpu_of(moving) : std::nullopt;
  if (!gpu) require_host_memory(input.bytes() + 12 * grid.voxels(), "the sampling grid");

  Transform transform = input.read(call.holder_of_fields());
  const Workspace workspace = call.workspace();
  if (transform.has_formula()) transform = Transform(compose(workspace, transform, grid));
  const Double3 last = greater(image.grid().size - 1, Int3::all(1)).as<double>();
  const Affine normalised_from_index{Mat3<double>::diagonal(Double3::all(2) / last), Double3::all(-1)};
  const ResultRoom room(to_public(grid, PixelType::kFloat32, 3), grid, common, gpu, workspace.executor);
  tabulate_places(workspace, transform.then(normalised_from_index * image.grid().index_from_physical()), room.volume());
  return room.finish();
}

}  // namespace

api::ImageAndSummary api::warp(const Volume& image, const Transforms& transforms, const WarpOptions& options,
                               const CommonOptions& common) {
  return entered(common, [&](const JobOptions& job) { return WarpCall(image, transforms, options, job).run(common); });
}

api::Image api::sampling_grid(const Volume& moving, const Transforms& transforms, const std::optional<Volume>& like,
                              const CommonOptions& common) {
  return entered(common,
                 [&](const JobOptions& job) { return tabulate_sampling_grid(moving, transforms, like, job, common); });
}

}  // namespace volmatch
