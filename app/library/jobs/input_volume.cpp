#include "app/library/jobs/input_volume.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.h"
#include "core/geometry/tiling.h"
#include "io/output_file.h"
#include "io/stated_grid.h"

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

io::VolumeHeader header_of(const Input& input, const io::ReadOptions& options) {
  if (!input.lent) return io::read_header(input.path, options);
  const Grid& grid = input.lent->grid();
  return {options.spacing ? io::with_spacing(grid, *options.spacing) : grid, input.lent->type()};
}

std::optional<io::VolumeHeader> header_as_stored(const Input& input, io::ReadOptions options) {
  options.content = io::Content::kEither;
  try {
    return header_of(input, options);
  } catch (const InputError&) {
    return std::nullopt;  // A spacing may mend it. If not, reading it says why.
  }
}

}  // namespace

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
  const LengthUnit unit = reference.grid.unit;
  if (grid().unit.is_physical() != unit.is_physical() && !grid().coincides_with(reference.grid)) {
    const Path& bare = unit.is_physical() ? path() : reference.name;
    const Path& other = unit.is_physical() ? reference.name : path();
    throw InputError(fmt::format("{} gives no spacing and {} does, so their scales cannot be compared; give ",
                                 bare.string(), other.string()),
                     Setting::kSpacing);
  }
  header_.grid = grid().in_unit(unit);
}

InputVolume InputVolume::beside(const Place& twin, const Input& input, const Reading& reading) {
  if (!input.is_bare() || input.lent->grid().size != twin.grid.size) return {input, reading, twin};
  InputVolume volume(input, reading);
  volume.header_.grid = twin.grid;
  return volume;
}

Volume InputVolume::read() const {
  if (input_.lent) return copy_box_of(*open(), {{}, grid().size});
  Volume volume = io::read_volume(path(), options_);
  require_unchanged();
  const double scale = Grid{{}, {}, volume.grid.unit}.in_unit(grid().unit).spacing().x;
  volume.grid = volume.grid.in_unit(grid().unit);
  if (options_.content == io::Content::kField && scale != 1) {
    for (float& component : volume.as<float>()) component = float(component * scale);
  }
  return volume;
}

io::Series InputVolume::read_series() const {
  io::Series series = io::read_series(path(), options_);
  require_unchanged();
  for (Volume& volume : series.volumes) volume.grid = volume.grid.in_unit(grid().unit);
  return series;
}

bool InputVolume::is_borrowed() const { return dynamic_cast<const ArraySource*>(input_.lent.get()) != nullptr; }

bool InputVolume::is_read_in_boxes() const { return input_.lent != nullptr || header_.is_read_in_boxes; }

std::shared_ptr<const VolumeSource> InputVolume::open() const {
  if (input_.lent) return std::make_shared<PlacedSource>(input_.lent, grid());
  std::shared_ptr<const VolumeSource> source = io::open_volume(path(), options_, grid().unit);
  require_unchanged();
  return source;
}

void check_distinct_files(std::vector<Path> inputs, std::vector<Path> outputs) {
  std::erase(inputs, Path());
  std::erase(outputs, Path());
  io::check_distinct(inputs, outputs);
}

}  // namespace volmatch
