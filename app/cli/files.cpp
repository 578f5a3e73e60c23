#include "app/cli/files.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/cli/console.h"
#include "core/errors.h"
#include "io/output_file.h"

namespace volmatch::app {
namespace {

std::optional<io::VolumeHeader> header_as_stored(const Path& path, io::ReadOptions options) {
  options.content = io::Content::kEither;
  try {
    return io::read_header(path, options);
  } catch (const InputError&) {
    return std::nullopt;  // --spacing may mend it. If not, reading it says why.
  }
}

}  // namespace

Reading::Reading(const CommonOptions& common, const std::vector<Path>& images)
    : given_{.spacing = common.spacing, .series = common.series, .frame = common.frame, .channel = common.channel} {
  if (!given_.spacing && !given_.frame && !given_.channel) return;
  for (const Path& path : images) {
    if (path.empty()) continue;
    std::optional<io::VolumeHeader> header = header_as_stored(path, {.series = given_.series});
    if (!header || !header->grid.unit.is_physical()) without_spacing_.push_back(path);
    if (!header && given_.spacing)
      header = header_as_stored(path, {.spacing = given_.spacing, .series = given_.series});
    if (header && header->series.frames > 1) with_frames_.push_back(path);
    if (header && header->series.channels > 1) with_channels_.push_back(path);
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

InputVolume::InputVolume(const Path& path, const Reading& reading, io::Content content)
    : path_(path), options_(reading.options_for(path, content)), header_(io::read_header(path, options_)) {
  for (const Message& note : header_.notes) console::note({path.string(), ": ", note});
  const Int3 size = grid().size;
  const Double3 spacing = grid().spacing();
  console::detail(fmt::format("{}: {} x {} x {} {}, spacing {:g} x {:g} x {:g} {}", path.string(), size.x, size.y,
                              size.z, name_of(header_.type), spacing.x, spacing.y, spacing.z, grid().unit.name()));
}

InputVolume::InputVolume(const Path& path, const Reading& reading, const InputVolume& reference, io::Content content)
    : InputVolume(path, reading, content) {
  const LengthUnit unit = reference.grid().unit;
  if (grid().unit.is_physical() != unit.is_physical() && !grid().coincides_with(reference.grid())) {
    const InputVolume& bare = unit.is_physical() ? *this : reference;
    const InputVolume& other = unit.is_physical() ? reference : *this;
    throw InputError(fmt::format("{} gives no spacing and {} does, so their scales cannot be compared; give --spacing",
                                 bare.path().string(), other.path().string()));
  }
  header_.grid = grid().in_unit(unit);
}

Volume InputVolume::read() const {
  Volume volume = io::read_volume(path_, options_);
  const double scale = Grid{{}, {}, volume.grid.unit}.in_unit(grid().unit).spacing().x;
  volume.grid = volume.grid.in_unit(grid().unit);
  if (options_.content == io::Content::kField && scale != 1) {
    for (float& component : volume.as<float>()) component = float(component * scale);
  }
  return volume;
}

io::Series InputVolume::read_series() const {
  io::Series series = io::read_series(path_, options_);
  for (Volume& volume : series.volumes) volume.grid = volume.grid.in_unit(grid().unit);
  return series;
}

void check_files(std::vector<Path> inputs, std::vector<Path> outputs, const CommonOptions& common) {
  const bool writes_json = !common.json.empty() && common.json != "-";
  if (writes_json) outputs.push_back(common.json);
  std::erase(inputs, Path());
  std::erase(outputs, Path());
  io::check_distinct(inputs, outputs);
  if (writes_json) io::check_writable(common.json);
}

}  // namespace volmatch::app
