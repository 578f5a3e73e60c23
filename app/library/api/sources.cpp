#include "app/library/api/sources.h"

#include "app/library/api/call.h"
#include "app/library/api/conversions.h"
#include "app/library/api/result_data.h"
#include "app/library/jobs/device.h"
#include "app/library/jobs/option_values.h"
#include "core/available_memory.h"
#include "io/stated_grid.h"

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

/// The same array, with all of its strides stated.
api::Array with_strides(api::Array array) {
  if (array.strides) return array;
  const api::Header& header = array.header;
  const std::int64_t bytes = size_of(PixelType(header.type)),
                     voxel = header.is_planar ? bytes : bytes * header.channels;
  const auto [x, y, z] = header.size;
  array.strides = {voxel, voxel * x, voxel * x * y};
  array.channel_stride = header.is_planar ? bytes * x * y * z : bytes;
  array.frame_stride = bytes * x * y * z * header.channels;
  return array;
}

/// Of the first channel of the first frame. The array has strides.
ArrayRef first_voxels_of(const api::Array& array) {
  ArrayRef voxels =
      ArrayRef::packed(array.data, PixelType(array.header.type), from_public(array.header.size).as<int>());
  voxels.strides = from_public(*array.strides);
  return voxels;
}

void check_alignment(const api::Array& array, const std::string& name) {
  const auto address = std::int64_t(reinterpret_cast<std::uintptr_t>(array.data));
  const auto [x, y, z] = *array.strides;
  if (address == 0 ||
      (address | x | y | z | array.frame_stride | array.channel_stride) % size_of(PixelType(array.header.type)) != 0) {
    throw InputError(name, ": its address is null, or its voxels are not aligned");
  }
}

/// It keeps the copy that its volumes may borrow from.
struct LentArray : io::LentVolume {
  HostMemory copy_on_host;
};

std::shared_ptr<io::LentVolume> lend_array(const api::Array& given, const std::string& name, const JobOptions& options,
                                           ArrayHolder* holder) {
  const api::Header& header = given.header;
  const Grid grid = from_public(header, name);
  const api::Array array = with_strides(given);
  check_alignment(array, name);
  const auto lent = std::make_shared<LentArray>();
  ArrayRef first = first_voxels_of(array);
  if (array.gpu && holder != nullptr) first.holder = holder;
  if (array.gpu && holder == nullptr) {
    // With all the bytes between its voxels, it keeps its strides.
    const std::span<const std::byte> bytes = bytes_spanned_by(array);
    require_host_memory(std::ssize(bytes), "a copy of an array that is on a GPU");
    lent->copy_on_host = HostMemory(bytes.size());
    fetch_from_gpu(lent->copy_on_host.data(), bytes.data(), bytes.size(), *array.gpu, options);
    first.data = lent->copy_on_host.data() + (first.data - bytes.data());
  }
  for (int index = 0; index < header.frames * header.channels; ++index) {
    ArrayRef voxels = first;
    voxels.data += index / header.channels * array.frame_stride + index % header.channels * array.channel_stride;
    lent->volumes.push_back(std::make_shared<ArraySource>(grid, voxels));
  }
  return lent;
}

Input described_by(const api::Header& header, const std::string& name, const std::shared_ptr<io::LentVolume>& lent) {
  lent->shape = {header.frames, header.channels, header.frame_seconds};
  lent->is_image = header.is_planar;
  lent->nifti_header = header.nifti;
  return {name, lent};
}

}  // namespace

std::optional<int> gpu_of(const api::Volume& volume) {
  const auto* array = std::get_if<api::Array>(&volume);
  return array != nullptr ? array->gpu : std::nullopt;
}

Input to_input(const api::Volume& volume, const std::string& role, const JobOptions& options, ArrayHolder* holder) {
  if (const auto* file = std::get_if<Path>(&volume)) return from_public(*file, options.client.option(role));
  const std::string name = "the " + role + " array";
  if (const auto* array = std::get_if<api::Array>(&volume))
    return described_by(array->header, name, lend_array(*array, name, options, holder));
  const auto& source = std::get<std::shared_ptr<const api::Source>>(volume);
  if (!source) throw InputError(name, ": its source is null");
  const api::Header header = source->header();
  if (header.frames != 1 || header.channels != 1) throw InputError(name, ": a source has one frame and one channel");
  const auto lent = std::make_shared<io::LentVolume>();
  lent->volumes = {std::make_shared<CallersSource>(source, header, name, options.stop)};
  return described_by(header, name, lent);
}

Input to_input(const std::optional<api::Volume>& volume, const std::string& role, const JobOptions& options) {
  return volume ? to_input(*volume, role, options) : Input();
}

TransformArgument to_argument(const api::AnyTransform& transform, const std::string& name) {
  if (const auto* file = std::get_if<Path>(&transform)) return from_public(*file, name);
  if (const auto* matrix = std::get_if<api::Matrix>(&transform)) {
    const Affine linear = from_public(*matrix, name);
    if (!io::is_invertible(linear)) throw InputError(name, ": it flattens space, so nothing leads back");
    return std::make_shared<const HeldTransform>(HeldTransform{name, {{linear}}});
  }
  return std::get<api::Transform>(transform).transform_data();
}

std::span<const std::byte> bytes_spanned_by(const api::Array& array) {
  const api::Array strided = with_strides(array);
  const api::Header& header = array.header;
  const auto [x, y, z] = (from_public(header.size) - 1) * from_public(*strided.strides);
  std::int64_t below = 0, above = size_of(PixelType(header.type));
  for (const std::int64_t reach :
       {x, y, z, (header.frames - 1) * strided.frame_stride, (header.channels - 1) * strided.channel_stride}) {
    (reach < 0 ? below : above) += std::abs(reach);
  }
  return {static_cast<const std::byte*>(array.data) - below, std::size_t(below + above)};
}

bool has_packed_volumes(const api::Array& array) {
  const ArrayRef voxels = first_voxels_of(with_strides(array));
  return is_packed(voxels, size_of(voxels.type));
}

void fetch_from_gpu(void* host, const void* from, std::size_t bytes, int gpu, JobOptions options) {
  options.device = parse_device(gpu_name(gpu));
  Call call(options);
  call.wait_for_others();
  call.download(host, from, bytes);
}

HeldField lent_field(const void* vectors, const Grid& grid, std::optional<int> gpu, const JobOptions& options) {
  HeldField held{.grid = grid,
                 .lent = shared(Volume::borrowing(vectors, grid, PixelType::kFloat32, 3, gpu.has_value())),
                 .gpu = gpu};
  held.fetched_bytes = gpu ? 12 * grid.voxels() : 0;
  held.fetch = [lent = held.lent, gpu, options = for_later_calls(options)] {
    if (!gpu) return lent;
    require_host_memory(12 * lent->grid.voxels(), "the field");
    Volume field = Volume::field(lent->grid);
    fetch_from_gpu(field.memory.data(), lent->memory.data(), field.memory.size(), *gpu, options);
    return shared(std::move(field));
  };
  return held;
}

}  // namespace volmatch
