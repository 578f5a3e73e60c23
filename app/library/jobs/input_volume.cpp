#include "app/library/jobs/input_volume.h"

#include <fmt/format.h>
#include <tbb/parallel_invoke.h>

#include <algorithm>

#include "core/errors.h"
#include "core/geometry/tiling.h"
#include "io/output_file.h"

namespace volmatch {
namespace {

/// Another source's voxels, on a grid of the same size.
class PlacedSource final : public VolumeSource {
 public:
  PlacedSource(std::shared_ptr<const VolumeSource> voxels, const Grid& grid)
      : voxels_(std::move(voxels)), grid_(grid) {}

  const Grid& grid() const override { return grid_; }
  PixelType type() const override { return voxels_->type(); }
  ArrayRef read(const Box& box, HostMemory& buffer) const override { return voxels_->read(box, buffer); }

 private:
  std::shared_ptr<const VolumeSource> voxels_;
  Grid grid_;
};

}  // namespace

io::VolumeHeader header_of(const Input& input, const io::ReadOptions& options) {
  if (!input.lent) return io::read_header(input.path, options);
  io::VolumeHeader header = io::read_header(input.path, *input.lent, options);
  // Whoever gives a bare array knows that it has no spacing.
  if (input.is_bare()) header.notes.clear();
  return header;
}

std::optional<io::VolumeHeader> header_as_stored(const Input& input, io::ReadOptions options) {
  options.content = io::Content::kEither;
  try {
    return header_of(input, options);
  } catch (const InputError&) {
    return std::nullopt;  // A spacing may mend it. If not, reading it says why.
  }
}

bool is_packed(const ArrayRef& voxels, std::int64_t voxel_bytes) {
  for (int axis = 0; axis < 3; voxel_bytes *= voxels.size[axis++]) {
    if (voxels.size[axis] > 1 && voxels.strides[axis] != voxel_bytes) return false;
  }
  return true;
}

void require_comparable(const Place& place, const Place& reference) {
  const bool is_physical = reference.grid.unit.is_physical();
  if (place.grid.unit.is_physical() == is_physical || place.grid.coincides_with(reference.grid)) return;
  throw InputError(
      fmt::format("{} gives no spacing and {} does, so their scales cannot be compared; give ",
                  (is_physical ? place : reference).name.string(), (is_physical ? reference : place).name.string()),
      Setting::kSpacing);
}

void read_both(const std::function<void()>& first, const std::function<void()>& second, bool in_turn) {
  if (!in_turn) return tbb::parallel_invoke(first, second);
  first();
  second();
}

Volume copy_of(const Volume& volume) {
  Volume copy(volume.grid, volume.type, volume.components);
  copy_in_parallel(copy.memory.data(), volume.memory.data(), volume.memory.size());
  return copy;
}

Volume copy_box_of(const VolumeSource& source, const Box& box) {
  // A source may hold each box several times over while it decodes it.
  constexpr std::int64_t kSlabVoxels = 1 << 26;
  Volume volume(source.grid().cropped(box), source.type());
  HostMemory buffer;
  for (const Box& slab : split_into_slabs(box.size, kSlabVoxels)) {
    const ArrayRef values = source.read({box.first + slab.first, slab.size}, buffer);
    values.gather(volume.memory.data() + offset_of(slab.first, box.size) * size_of(volume.type), 0, values.bytes());
  }
  return volume;
}

Reading::Reading(const JobOptions& options, const std::vector<Input>& images)
    : client_(options.client),
      given_{.spacing = options.spacing, .series = options.series, .frame = options.frame, .channel = options.channel} {
  if (!given_.spacing && !given_.frame && !given_.channel) return;
  for (const Input& image : images) {
    if (image.path.empty()) continue;
    std::optional<io::VolumeHeader> header = header_as_stored(image, {.series = given_.series});
    if (!header || !header->grid.unit.is_physical()) without_spacing_.push_back(image.path);
    if (!header && given_.spacing)
      header = header_as_stored(image, {.spacing = given_.spacing, .series = given_.series});
    if (header && header->series.frames > 1) with_frames_.push_back(image.path);
    if (header && header->series.channels > 1) with_channels_.push_back(image.path);
  }
}

io::ReadOptions Reading::options_for(const Path& path, io::Content content) const {
  const auto is_among = [&](const std::vector<Path>& paths) {
    return paths.empty() || std::ranges::count(paths, path) > 0;
  };
  // An image that has only the other kind of axis takes the option if no image has this kind.
  const auto picks_from = [&](const std::vector<Path>& own, const std::vector<Path>& other) {
    return is_among(own.empty() ? other : own);
  };
  return {content, is_among(without_spacing_) ? given_.spacing : std::nullopt, given_.series,
          picks_from(with_frames_, with_channels_) ? given_.frame : std::nullopt,
          picks_from(with_channels_, with_frames_) ? given_.channel : std::nullopt};
}

Reading Reading::picking(std::optional<int> frame, std::optional<int> channel) const {
  Reading other = *this;
  if (frame) other.given_.frame = frame;
  if (channel) other.given_.channel = channel;
  return other;
}

InputVolume::InputVolume(const Input& input, const Reading& reading, io::Content content)
    : input_(input), options_(reading.options_for(path(), content)), header_(header_of(input, options_)) {
  for (const Message& note : header_.notes) reading.client().note({path().string(), ": ", note});
  const Int3 size = grid().size;
  const Double3 spacing = grid().spacing();
  reading.client().detail(fmt::format("{}: {} x {} x {} {}, spacing {:g} x {:g} x {:g} {}", path().string(), size.x,
                                      size.y, size.z, name_of(header_.type), spacing.x, spacing.y, spacing.z,
                                      grid().unit.name()));
}

InputVolume::InputVolume(const Input& input, const Reading& reading, const Place& reference, io::Content content)
    : InputVolume(input, reading, content) {
  require_comparable(place(), reference);
  header_.grid = grid().in_unit(reference.grid.unit);
}

InputVolume InputVolume::beside(const Place& twin, const Input& input, const Reading& reading, io::Content content) {
  if (!input.is_bare_like(twin.grid)) return {input, reading, twin, content};
  InputVolume volume(input, reading, content);
  volume.header_.grid = twin.grid;
  return volume;
}

Volume InputVolume::read() const {
  Volume volume = input_.lent ? io::read_volume(path(), *input_.lent, options_) : io::read_volume(path(), options_);
  require_unchanged();
  const double scale = Grid{{}, {}, volume.grid.unit}.in_unit(grid().unit).spacing().x;
  volume.grid = grid();
  if (options_.content == io::Content::kField && scale != 1) {
    for (float& component : volume.as<float>()) component = float(component * scale);
  }
  return volume;
}

io::Series InputVolume::read_series() const {
  io::Series series = input_.lent ? io::read_series(path(), *input_.lent, options_) : io::read_series(path(), options_);
  require_unchanged();
  for (Volume& volume : series.volumes) volume.grid = grid();
  return series;
}

std::optional<Volume> InputVolume::view_of(std::span<const std::shared_ptr<const VolumeSource>> components) const {
  const Grid& own = components[0]->grid();
  const bool converts_vectors = options_.content == io::Content::kField && own.unit.is_physical() &&
                                own.unit.millimetres != grid().unit.millimetres;
  if (components[0]->type() != header_.type || converts_vectors) return {};
  if (components.size() > 1 && !input_.lent->nifti_header.empty()) return {};
  HostMemory unused;
  const ArrayRef first = components[0]->read({{}, own.size}, unused);
  const std::int64_t bytes = size_of(first.type), voxel = bytes * std::ssize(components);
  if (!is_packed(first, voxel)) return {};
  for (std::int64_t index = 1; index < std::ssize(components); ++index) {
    if (components[index]->read({{}, own.size}, unused).data != first.data + index * bytes) return {};
  }
  return Volume::borrowing(first.data, grid(), first.type, int(components.size()), first.holder != nullptr);
}

Volume InputVolume::borrow() const {
  std::optional<Volume> view = is_borrowed() ? view_of(io::picked_volumes(*input_.lent, options_)) : std::nullopt;
  return view ? std::move(*view) : read();
}

io::Series InputVolume::borrow_series() const {
  if (!is_borrowed()) return read_series();
  io::Series series{header_.series};
  for (const std::shared_ptr<const VolumeSource>& source : io::picked_volumes(*input_.lent, options_)) {
    std::optional<Volume> view = view_of({&source, 1});
    if (!view) return read_series();
    series.volumes.push_back(std::move(*view));
  }
  return series;
}

bool InputVolume::is_borrowed() const {
  return input_.lent && dynamic_cast<const ArraySource*>(input_.lent->volumes[0].get()) != nullptr;
}

bool InputVolume::is_read_in_boxes() const { return input_.lent != nullptr || header_.is_read_in_boxes; }

std::shared_ptr<const VolumeSource> InputVolume::open() const {
  if (input_.lent) return std::make_shared<PlacedSource>(io::picked_volumes(*input_.lent, options_)[0], grid());
  std::shared_ptr<const VolumeSource> source = io::open_volume(path(), options_, grid().unit);
  require_unchanged();
  return source;
}

void check_distinct_files(std::vector<Path> inputs, std::vector<Path> outputs, const JobOptions& options) {
  inputs.insert(inputs.end(), options.other_inputs.begin(), options.other_inputs.end());
  outputs.insert(outputs.end(), options.other_outputs.begin(), options.other_outputs.end());
  std::erase(inputs, Path());
  std::erase(outputs, Path());
  if (!outputs.empty()) io::check_distinct(inputs, outputs);
  for (const Path& file : options.other_outputs) io::check_writable(file);
}

}  // namespace volmatch
