// A DICOM series as a volume.
#include <tbb/parallel_for.h>

#include <algorithm>
#include <utility>

#include "core/available_memory.h"
#include "core/geometry/interpolate.h"
#include "io/read/dicom/placement.h"
#include "io/read/formats.h"
#include "io/read/slice_folder.h"

namespace volmatch::io {
namespace {

PixelType type_of_values(const DicomSeries& series) {
  PossibleValues values;
  for (const DicomFile& file : series) {
    const ValueMap* last = nullptr;
    for (const DicomPlane& plane : file.planes) {
      if (!last || *last != plane.values) values.include(plane.values, file.type, file.bits_stored);
      last = &plane.values;
    }
  }
  return values.type(series[0].type);
}

std::shared_ptr<const DicomIdentity> identity_of_series(const DicomSeries& series, const DicomStack& stack) {
  const auto identity = std::make_shared<DicomIdentity>(series[0].identity);
  identity->instances.clear();
  for (std::size_t file = 0; file < series.size(); ++file) {
    DicomIdentity::Instance& instance = identity->instances.emplace_back(series[file].identity.instances[0]);
    if (const auto& slots = stack.slots[file]; slots.size() == 1)
      instance.frame = slots[0].frame, instance.channel = slots[0].channel;
  }
  return identity;
}

/// Linearly between the two nearest `slices`, which lie at `heights`.
void resample_slices(const Volume& slices, const std::vector<double>& heights, const Destination& destination) {
  const std::int64_t pixels = std::int64_t{slices.grid.size.x} * slices.grid.size.y;
  tbb::parallel_for(0, destination.volume->grid.size.z, [&](int z) {
    const std::int64_t below = std::upper_bound(heights.begin() + 1, heights.end() - 1, z) - heights.begin() - 1;
    const double share = std::clamp((z - heights[below]) / (heights[below + 1] - heights[below]), 0.0, 1.0);
    std::vector<double> blend(pixels);
    slices.visit([&](auto values) {
      for (std::int64_t at = 0; at < pixels; ++at) {
        const double value = mix(double(values[below * pixels + at]), double(values[(below + 1) * pixels + at]), share);
        blend[at] = is_integer(slices.type) ? std::nearbyint(value) : value;
      }
    });
    destination.put(std::as_bytes(std::span(blend)), PixelType::kFloat64, {}, z * pixels);
  });
}

struct Decoder {
  DicomSeries series;
  DicomStack stack;
  DicomPlacement placement;

  void operator()(const Destinations& destinations) const {
    if (placement.is_uneven) return decode_and_resample(destinations);
    if (series[0].is_segmentation()) {
      for_each_wanted(destinations, [](int, const Destination& place) {
        if (place.component == 0) std::ranges::fill(place.volume->as<std::byte>(), std::byte{});
      });
    }
    decode(destinations, [&](int slice) { return std::int64_t(placement.heights[slice]); });
  }

  void for_each_wanted(const Destinations& destinations,
                       const std::function<void(int, const Destination&)>& visit) const {
    for (int index = 0; index < stack.shape.volumes(); ++index) {
      const Destination destination = destinations(index / stack.shape.channels, index % stack.shape.channels);
      if (destination) visit(index, destination);
    }
  }

  void decode(const Destinations& destinations, const std::function<std::int64_t(int)>& z_of_slice) const {
    for_each_slice_file(paths_of(series), [&](std::size_t index) {
      const DicomFile& file = series[index];
      const std::size_t bytes = file.plane_pixels() * size_of(file.type);
      std::vector<std::byte> numbers;
      for (std::size_t plane = 0; plane < file.planes.size(); ++plane) {
        const auto& [slice, frame, channel] = stack.slots[index][plane];
        const Destination destination = destinations(frame, channel);
        if (!destination) continue;
        if (numbers.empty()) numbers = decode_dicom(file);
        destination.put(std::span(numbers).subspan(plane * bytes, bytes), file.type, file.planes[plane].values,
                        z_of_slice(slice) * file.plane_pixels());
      }
    });
  }

  void decode_and_resample(const Destinations& destinations) const {
    std::vector<Volume> stored(stack.shape.volumes());
    const Grid grid{{series[0].columns, series[0].rows, int(stack.slices.size())}};
    for_each_wanted(destinations, [&](int index, const Destination& destination) {
      require_host_memory(
          std::int64_t(destination.volume->memory.size()) + grid.voxels() * size_of(destination.volume->type),
          "resampling uneven slices");
      stored[index] = Volume(grid, destination.volume->type);
    });
    const auto in_stored = [&](int frame, int channel) {
      return Destination{destinations(frame, channel) ? &stored[stack.shape.index_of(frame, channel)] : nullptr};
    };
    decode(in_stored, [](int slice) { return slice; });
    for_each_wanted(destinations, [&](int index, const Destination& destination) {
      resample_slices(std::exchange(stored[index], {}), placement.heights, destination);
    });
  }
};

}  // namespace

StoredVolume open_dicom(const std::filesystem::path& path, const std::string& wanted_series) {
  StoredVolume stored{.header = {.grid = {}, .format = "DICOM"}, .meaning = Meaning::kChannels};
  VolumeHeader& header = stored.header;
  DicomSeries series = find_dicom_series(path, wanted_series, header.notes);
  DicomStack stack = stack_planes(series);
  const DicomFile& first = series[0];
  DicomPlacement placement = place_slices(stack.slices, first.planes[0], first.is_segmentation(), header.notes);
  stored.set_size({first.columns, first.rows, placement.depth}, stack.shape.channels, stack.shape.frames);
  header.series = stack.shape;
  header.grid.physical_from_index = placement.physical_from_index;
  header.type = type_of_values(series);
  header.dicom = identity_of_series(series, stack);
  stored.data_files = paths_of(series);
  stored.decode = Decoder{std::move(series), std::move(stack), std::move(placement)};
  return stored;
}

}  // namespace volmatch::io
