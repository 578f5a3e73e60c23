#include "app/library/tools/tool_call.h"

#include "app/library/api/conversions.h"
#include "app/library/api/sources.h"

namespace volmatch {

ToolCall::ToolCall(JobOptions options, const api::Transforms& transforms, std::optional<int> image_gpu) {
  const JobOptions* found_with = nullptr;
  for (const api::AnyTransform& transform : transforms) {
    transforms_.push_back(to_argument(transform, "the transform"));
    const HeldTransform* own = held(transforms_.size() - 1);
    if (own == nullptr) continue;
    if (own->found_with) found_with = &*own->found_with;
    if (const HeldField* field = own->first_field(); field != nullptr && field->gpu) gpu_of_fields_ = field->gpu;
  }
  options_ = computing_on(image_gpu ? image_gpu : gpu_of_fields_, std::move(options));
  // Starting a GPU takes longer than most tools do on the CPU.
  if (options_.device == "auto") options_.device = found_with != nullptr ? found_with->device : "cpu";
  if (found_with == nullptr) return;
  if (!options_.memory) options_.memory = found_with->memory;
  if (options_.max_launch_ms == JobOptions().max_launch_ms) options_.max_launch_ms = found_with->max_launch_ms;
  if (options_.threads == 0 && found_with->threads > 0) thread_limit_.emplace(found_with->threads);
}

const HeldTransform* ToolCall::held(std::size_t index) const {
  const auto* own = index < transforms_.size() ? std::get_if<1>(&transforms_[index]) : nullptr;
  return own != nullptr ? own->get() : nullptr;
}

TransformInput ToolCall::open_transforms(const Input& like, const Reading& reading, End end) const {
  if (like.path.empty()) return {transforms_, std::nullopt, reading};
  const HeldTransform *first = held(0), *last = held(transforms_.size() - 1);
  std::optional<Place> twin;
  if (end == End::kFixed && first != nullptr && first->sets_unit) twin = {first->name, *first->fixed};
  if (end == End::kMoving && last != nullptr) twin = last->moving;
  return {transforms_,
          twin && like.is_bare_like(twin->grid) ? InputVolume::beside(*twin, like, reading, io::Content::kEither)
                                                : InputVolume(like, reading, io::Content::kEither),
          reading};
}

JobOptions ToolCall::options_for_moving(const Input& image, bool whole_series) const {
  JobOptions options = options_;
  const HeldTransform* last = held(transforms_.size() - 1);
  if (last == nullptr || !last->found_with) return options;
  const JobOptions& earlier = *last->found_with;
  if (options.series.empty()) options.series = earlier.series;
  const bool inherits_spacing = !options.spacing && earlier.spacing;
  const bool inherits_pick = !whole_series && !options.frame && !options.channel && (earlier.frame || earlier.channel);
  if (!inherits_spacing && !inherits_pick) return options;
  const std::optional<io::VolumeHeader> stored = header_as_stored(image, {.series = options.series});
  // An image of another size is no twin of the moving volume, so its own spacing holds.
  const bool has_own_spacing =
      stored && stored->grid.unit.is_physical() && (!last->moving || stored->grid.size != last->moving->grid.size);
  if (inherits_spacing && !has_own_spacing) options.spacing = earlier.spacing;
  if (inherits_pick && header_of(image, {io::Content::kEither, options.spacing, options.series}).series.volumes() > 1) {
    options.frame = earlier.frame;
    options.channel = earlier.channel;
  }
  return options;
}

bool ToolCall::ends_in_region() const {
  const HeldTransform* last = held(transforms_.size() - 1);
  return last != nullptr && last->is_of_region;
}

Workspace ToolCall::workspace() {
  if (!call_) {
    JobOptions starting = options_;
    // The CPU is where tools run as a rule, so it needs no mention.
    if (starting.device == "cpu") starting.client.note = Client::ignore;
    call_.emplace(starting).wait_for_others();
    summary_.set("device", call_->id());
  }
  return {*call_, options_.memory};
}

Executor* ToolCall::holder_of_fields() { return computes_on(gpu_of_fields_) ? &workspace().executor : nullptr; }

ResultRoom::ResultRoom(const api::Header& header, const Grid& grid, const api::CommonOptions& common,
                       std::optional<int> gpu, Executor& executor)
    : image_{.data = {}, .header = header, .components = header.is_planar ? 1 : header.channels},
      grid_(grid),
      executor_(executor) {
  if (gpu && common.allocate_on_gpu) {
    image_.gpu = gpu;
    image_.data = common.allocate_on_gpu(header, *gpu);
    if (!image_.data) throw DeviceError("there is no room for the result on ", gpu_name(*gpu));
    // The caller's allocator may hand out memory that its own kernels are still using.
    executor.wait_for_others();
    return;
  }
  const auto memory =
      std::make_shared<HostMemory>(grid.voxels() * header.frames * header.channels * size_of(PixelType(header.type)));
  image_.data = {memory, memory->data()};
}

Volume ResultRoom::volume(int index) const {
  const auto type = PixelType(image_.header.type);
  const std::int64_t bytes = grid_.voxels() * image_.components * size_of(type);
  return Volume::borrowing(static_cast<std::byte*>(image_.data.get()) + index * bytes, grid_, type, image_.components,
                           image_.gpu.has_value());
}

api::Image ResultRoom::finish() const {
  if (image_.gpu) executor_.wait_for_others();
  return image_;
}

}  // namespace volmatch
