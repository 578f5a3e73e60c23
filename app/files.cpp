#include "app/files.h"

#include <fmt/format.h>

#include "app/console.h"
#include "io/output_file.h"

namespace volmatch::app {

InputVolume::InputVolume(const Path& path, const CommonOptions& common, io::Content content)
    : path_(path), options_{content, common.spacing, common.series}, header_(io::read_header(path, options_)) {
  for (const std::string& note : header_.notes) console::note(path.string() + ": " + note);
  const Int3 size = grid().size;
  const Double3 spacing = grid().spacing();
  console::detail(fmt::format("{}: {} x {} x {} {}, spacing {:g} x {:g} x {:g} {}", path.string(), size.x, size.y,
                              size.z, name_of(header_.type), spacing.x, spacing.y, spacing.z, grid().unit.name()));
}

InputVolume::InputVolume(const Path& path, const CommonOptions& common, const InputVolume& reference,
                         io::Content content)
    : InputVolume(path, common, content) {
  const LengthUnit unit = reference.grid().unit;
  if (grid().unit.is_physical() != unit.is_physical()) {
    const InputVolume& bare = unit.is_physical() ? *this : reference;
    const InputVolume& other = unit.is_physical() ? reference : *this;
    console::warn(fmt::format("{} gives no spacing and {} does, so a voxel of the first counts as 1 {}; give --spacing",
                              bare.path().string(), other.path().string(), other.grid().unit.name()));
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
