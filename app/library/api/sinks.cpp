#include "app/library/api/sinks.h"

#include <fmt/format.h>

#include "app/library/api/conversions.h"
#include "app/library/api/sources.h"
#include "app/library/jobs/device.h"
#include "app/library/memory_sink.h"
#include "core/available_memory.h"
#include "core/compute/copy_stages.h"
#include "core/compute/image.h"
#include "core/geometry/tiling.h"

namespace volmatch {
namespace {

class CallersSink final : public VolumeSink {
 public:
  CallersSink(api::Sink& sink, int components) : sink_(sink), components_(components) {}

  void write(const Box& box, const std::function<void(void*)>& fill) override {
    const std::size_t bytes = count(box.size) * components_ * sizeof(float);
    if (values_.size() < bytes) values_ = HostMemory(bytes);
    fill(values_.data());
    sink_.write(to_public(box), reinterpret_cast<const float*>(values_.data()));
  }

 private:
  api::Sink& sink_;
  int components_;
  HostMemory values_;
};

/// The bricks of a large pair come from several executors, each on its own thread. So it never uses an executor that
/// another thread may be using: only the one that made the box, or one of its own.
class GpuBufferSink final : public VolumeSink {
 public:
  GpuBufferSink(const api::Buffer& buffer, Call& call)
      : options_(call.options()),
        data_(buffer.data),
        widened_{buffer.components, 1, 1},
        size_(from_public(buffer.size).as<int>() * widened_) {
    call.wait_for_others();
  }

  void write(const Box& box, const std::function<void(void*)>& fill) override {
    const Box floats{box.first * widened_, box.size * widened_};
    // It takes no pages unless it is written.
    const HostMemory host(count(floats.size) * sizeof(float));
    const DownloadDiversion diversion(host.data(), host.size(),
                                      [&](Executor& maker, const void* values) { place(maker, values, floats); });
    fill(host.data());
    if (diversion.was_taken()) return;
    // The box was made on the host, or on another GPU.
    if (!uploader_) uploader_.emplace(options_);
    const Floats values = Floats::uploaded(*uploader_, reinterpret_cast<const float*>(host.data()), floats.size);
    place(*uploader_, values.data(), floats);
  }

 private:
  void place(Executor& executor, const void* values, const Box& floats) const {
    const auto [first, size] = floats;
    const FloatsIn in{static_cast<const float*>(values), size};
    // A view has fewer than 2³¹ voxels.
    for (const Box& slab : split_into_slabs({size_.x, size_.y, size.z}, 1 << 30)) {
      const FloatsOut out{data_ + offset_of({0, 0, first.z + slab.first.z}, size_), slab.size};
      const Int3 part{size.x, size.y, slab.size.z};
      executor.run(part, CopyFloats{in, slab.first, {first.x, first.y, 0}, part, out});
    }
    // The caller's own streams know nothing of this one.
    executor.wait_for_others();
  }

  JobOptions options_;
  std::optional<Call> uploader_;
  float* data_;
  /// A voxel's components count as further columns.
  Int3 widened_, size_;
};

void check_buffer(const api::Buffer& buffer, const Grid& grid, int components, const std::string& name,
                  const Call& call) {
  if (buffer.data == nullptr || buffer.size != to_public(grid.size) || buffer.components != components) {
    throw UsageError(fmt::format("{} must have room for {} x {} x {} voxels along x, y, z, of {} floats each", name,
                                 grid.size.x, grid.size.y, grid.size.z, components));
  }
  if (buffer.gpu && call.id() != gpu_name(*buffer.gpu))
    throw UsageError(name, " is on ", gpu_name(*buffer.gpu), ", so ", Setting::kDevice, " must be that too");
}

/// A Zarr store's folder may get the inode of one that it replaces, so what lies in it counts too.
std::vector<io::FileStamp> stamps_of_output(const Path& file) {
  std::vector stamps{io::FileStamp(file)};
  std::error_code no_folder;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(file, no_folder))
    stamps.emplace_back(entry.path());
  return stamps;
}

HeldField field_in_file(const Path& name, const Grid& grid) {
  // The caller may change its folder.
  const Path file = std::filesystem::absolute(name);
  const auto fetch = [file, grid, stamps = stamps_of_output(file)] {
    const auto require_same_file = [&] {
      if (std::ranges::any_of(stamps, &io::FileStamp::has_changed))
        throw InputError(file.string(), ": it has changed, and no longer holds this result's field");
    };
    require_same_file();
    Volume field = io::read_volume(file, {io::Content::kField});
    require_same_file();
    // Some formats round it.
    field.grid = grid;
    return shared(std::move(field));
  };
  return {.grid = grid, .fetch = fetch, .fetched_bytes = 12 * grid.voxels(), .file = file};
}

HeldField field_in_sink(const std::shared_ptr<api::Sink>& sink, const Grid& grid) {
  const auto fetch = [sink, grid] {
    require_host_memory(12 * grid.voxels(), "the field");
    Volume field = Volume::field(grid);
    const bool is_read = sink->read(to_public(Box{{}, grid.size}), field.as<float>().data());
    return is_read ? shared(std::move(field)) : nullptr;
  };
  return {.grid = grid, .fetch = fetch, .fetched_bytes = 12 * grid.voxels()};
}

}  // namespace

std::optional<int> gpu_of(const api::Destination& destination) {
  const auto* buffer = std::get_if<api::Buffer>(&destination);
  return buffer != nullptr ? buffer->gpu : std::nullopt;
}

std::unique_ptr<VolumeSink> open_sink(const api::Destination& destination, const Grid& grid, int components,
                                      const std::string& name, Call& call) {
  if (const auto* buffer = std::get_if<api::Buffer>(&destination)) {
    check_buffer(*buffer, grid, components, name, call);
    if (buffer->gpu) return std::make_unique<GpuBufferSink>(*buffer, call);
    return std::make_unique<ArraySink>(buffer->data, PixelType::kFloat32, grid.size, components);
  }
  const auto* sink = std::get_if<std::shared_ptr<api::Sink>>(&destination);
  if (sink == nullptr) return nullptr;
  if (!*sink) throw UsageError(name, ": its sink is null");
  (*sink)->open(to_public(grid, PixelType::kFloat32), components);
  return std::make_unique<CallersSink>(**sink, components);
}

HeldField field_left_in(const api::Destination& destination, const Grid& grid, const JobOptions& options) {
  if (const auto* file = std::get_if<Path>(&destination)) return field_in_file(*file, grid);
  if (const auto* buffer = std::get_if<api::Buffer>(&destination))
    return lent_field(buffer->data, grid, buffer->gpu, options);
  if (const auto* sink = std::get_if<std::shared_ptr<api::Sink>>(&destination)) return field_in_sink(*sink, grid);
  return {grid};
}

}  // namespace volmatch
