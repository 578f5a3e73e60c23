#include "app/cli/files.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/cli/console.h"
#include "core/errors.h"
#include "io/output_file.h"

namespace volmatch::app {
namespace {

bool gives_spacing(const Path& path, const std::string& series) {
  try {
    return io::read_header(path, {.content = io::Content::kEither, .series = series}).grid.unit.is_physical();
  } catch (const InputError&) {
    return false;  // --spacing may mend it. If not, reading it says why.
  }
}

}  // namespace

Reading::Reading(const CommonOptions& common, const std::vector<Path>& images)
    : spacing_(common.spacing), series_(common.series) {
  for (const Path& path : images) {
    if (spacing_ && !path.empty() && !gives_spacing(path, series_)) without_spacing_.push_back(path);
  }
}

io::ReadOptions Reading::options_for(const Path& path, io::Content content) const {
  const bool takes_spacing = without_spacing_.empty() || std::ranges::count(without_spacing_, path) > 0;
  return {content, takes_spacing ? spacing_ : std::nullopt, series_};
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

void check_files(std::vector<Path> inputs, std::vector<Path> outputs, const CommonOptions& common) {
  const bool writes_json = !common.json.empty() && common.json != "-";
  if (writes_json) outputs.push_back(common.json);
  std::erase(inputs, Path());
  std::erase(outputs, Path());
  io::check_distinct(inputs, outputs);
  if (writes_json) io::check_writable(common.json);
}

}  // namespace volmatch::app
