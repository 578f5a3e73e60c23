#include "app/library/api/sources.h"

#include "app/library/api/call.h"
#include "app/library/api/conversions.h"
#include "app/library/jobs/device.h"
#include "app/library/jobs/option_values.h"
#include "core/available_memory.h"

namespace volmatch {
namespace {

class CallersSource final : public VolumeSource {
 public:
  CallersSource(std::shared_ptr<const api::Source> source, const api::Header& header, const std::string& name,
                std::stop_token stop)
      : source_(std::move(source)),
        grid_(from_public(header, name)),
        type_(PixelType(header.type)),
        stop_(std::move(stop)) {}

  const Grid& grid() const override { return grid_; }
  PixelType type() const override { return type_; }
  ArrayRef read(const Box& box, HostMemory& buffer) const override {
    check_stop(stop_);
    buffer.resize(count(box.size) * size_of(type_));
    source_->read(to_public(box), buffer.data());
    return ArrayRef::packed(buffer.data(), type_, box.size);
  }

 private:
  std::shared_ptr<const api::Source> source_;
  Grid grid_;
  PixelType type_;
  std::stop_token stop_;
};

ArrayRef voxels_of(const api::Array& array, Int3 size, const std::string& name) {
  ArrayRef voxels = ArrayRef::packed(array.data, PixelType(array.header.type), size);
  if (array.strides) voxels.strides = from_public(*array.strides);
  const auto address = std::int64_t(reinterpret_cast<std::uintptr_t>(array.data));
  if (address == 0 || (address | voxels.strides.x | voxels.strides.y | voxels.strides.z) % size_of(voxels.type) != 0)
    throw InputError(name, ": its address is null, or its voxels are not aligned");
  return voxels;
}

/// It takes all bytes from the lowest voxel to the highest, and so keeps the strides.
std::shared_ptr<const VolumeSource> copy_on_host(const Grid& grid, ArrayRef voxels, int gpu,
                                                 const JobOptions& options) {
  const Vec3<std::int64_t> ends = (voxels.size - 1).as<std::int64_t>() * voxels.strides, ones{1, 1, 1};
  const std::int64_t below = -dot(lesser(ends, {}), ones),
                     bytes = below + dot(greater(ends, {}), ones) + size_of(voxels.type);
  require_host_memory(bytes, "a copy of an array that is on a GPU");
  struct Copy {
    HostMemory memory;
    std::optional<ArraySource> source;
  };
  const auto copy = std::make_shared<Copy>();
  copy->memory = HostMemory(bytes);
  fetch_from_gpu(copy->memory.data(), voxels.data - below, bytes, gpu, options);
  voxels.data = copy->memory.data() + below;
  return {copy, &copy->source.emplace(grid, voxels)};
}

}  // namespace

std::optional<int> gpu_of(const api::Volume& volume) {
  const auto* array = std::get_if<api::Array>(&volume);
  return array != nullptr ? array->gpu : std::nullopt;
}

Input to_input(const api::Volume& volume, const std::string& role, const JobOptions& options,
               const std::stop_token& stop, ArrayHolder* holder) {
  if (const auto* file = std::get_if<Path>(&volume)) return from_public(*file, "`" + role + "`");
  const std::string name = "the " + role + " array";
  if (const auto* array = std::get_if<api::Array>(&volume)) {
    const Grid grid = from_public(array->header, name);
    ArrayRef voxels = voxels_of(*array, grid.size, name);
    if (array->gpu && holder == nullptr) return {name, copy_on_host(grid, voxels, *array->gpu, options)};
    if (array->gpu) voxels.holder = holder;
    return {name, std::make_shared<ArraySource>(grid, voxels)};
  }
  const auto& source = std::get<std::shared_ptr<const api::Source>>(volume);
  if (!source) throw InputError(name, ": its source is null");
  return {name, std::make_shared<CallersSource>(source, source->header(), name, stop)};
}

void fetch_from_gpu(void* host, const void* from, std::size_t bytes, int gpu, JobOptions options) {
  options.device = parse_device(gpu_name(gpu));
  Call call(options, {});
  call.wait_for_others();
  call.download(host, from, bytes);
}

}  // namespace volmatch
