#include "app/library/pair/guide_inputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/library/jobs/wording.h"
#include "core/errors.h"
#include "io/points/landmark_file.h"

namespace volmatch {
namespace {

bool is_left_in_place(const InputVolume& input) {
  return input.is_borrowed() ||
         (input.is_read_in_boxes() && double(input.grid().voxels()) > BrickSizes{}.most_whole_voxels);
}

std::shared_ptr<const VolumeSource> source_of(const InputVolume& input) {
  if (is_left_in_place(input)) return input.open();
  struct Held {
    Volume volume;
    ArraySource source{volume};
    explicit Held(Volume voxels) : volume(std::move(voxels)) {}
  };
  const auto held = std::make_shared<Held>(input.read());
  return {held, &held->source};
}

/// An array with no geometry gets that of `twin`. Any other input must overlap `twin` in space.
InputVolume overlapping(const InputVolume& twin, const Input& input, const Reading& reading) {
  InputVolume volume = InputVolume::beside(twin.place(), input, reading);
  const Affine index = volume.grid().index_in(twin.grid());
  const Double3 size = volume.grid().size.as<double>(), bounds = twin.grid().size.as<double>();
  const Double3 apart = index((size - 1) / 2) - (bounds - 1) / 2;
  if (greatest(greater(apart, -apart) - (turned_size(index.linear, size) + bounds) / 2) >= 0) {
    throw InputError(fmt::format("{} lies wholly outside {}. 'volmatch info' shows where each lies.",
                                 input.path.string(), twin.path().string()));
  }
  return volume;
}

std::vector<Double3> points_in(const InputVolume& volume, bool is_fixed, const Path& file,
                               const std::optional<std::vector<Double3>>& lent, const Client& client) {
  const Grid& grid = volume.grid();
  const io::PointFile read = lent ? io::PointFile() : io::read_landmarks(file, {grid, volume.stored_unit(), is_fixed});
  if (read.unplaced > 0) client.note(fmt::format("{}: rows left out as not placed: {}", file.string(), read.unplaced));
  for (const std::string& warning : read.warnings) client.warn(warning);
  std::vector<Double3> points = lent.value_or(read.points);
  for (std::size_t index = 0; index < points.size(); ++index) {
    if (const Double3 point = points[index]; !grid.covers(point)) {
      throw InputError(
          fmt::format("{}: point {}, at ({:g}, {:g}, {:g}), lies outside {}. Points are LPS coordinates, unit "
                      "{}, and those of the fixed volume come first.",
                      file.string(), index + 1, point.x, point.y, point.z, volume.path().string(), grid.unit.name()));
    }
  }
  return points;
}

/// Tells of the labels of `map` that are not shared. `place` picks its place from a shared pair.
void note_lone_labels(const LabelPair& labels, const LabelMap& map, std::size_t LabelPair::Places::*place,
                      const Path& file, const Client& client) {
  constexpr std::size_t kMostNamed = 10;
  std::vector<std::string> named;
  auto shared = labels.shared.begin();
  for (std::size_t index = 0; index < map.structures().size() && named.size() < kMostNamed; ++index) {
    if (shared != labels.shared.end() && (*shared).*place == index) {
      ++shared;
    } else {
      named.push_back(fmt::format("{:.0f}", map.structures()[index].label));
    }
  }
  const std::size_t more = map.structures().size() - labels.shared.size() - named.size();
  if (named.empty()) return;
  client.note(fmt::format("{}: the other map lacks these labels, so they are passed over: {}{}", file.string(),
                          fmt::join(named, ", "), and_more(more)));
}

}  // namespace

GuideInputs::GuideInputs(const PairFiles& files, const LentVolumes& lent, const InputVolume& fixed,
                         const InputVolume& moving, const Reading& of_fixed, const Reading& of_moving)
    : client_(of_fixed.client()) {
  if (!files.fixed_points.empty()) read_landmarks(files, lent, fixed, moving);
  if (!files.fixed_labels.empty()) {
    labels_ = {overlapping(fixed, {files.fixed_labels, lent.fixed_labels}, of_fixed),
               overlapping(moving, {files.moving_labels, lent.moving_labels}, of_moving)};
  }
  if (!files.bodies.empty()) bodies_ = overlapping(fixed, {files.bodies, lent.bodies}, of_fixed);
  const auto also = [&](std::size_t index) {
    return Input(files.also[index], index < lent.also.size() ? lent.also[index] : nullptr);
  };
  for (std::size_t index = 0; index < files.also.size(); index += 2)
    add_further(overlapping(fixed, also(index), of_fixed), overlapping(moving, also(index + 1), of_moving));
}

void GuideInputs::read_landmarks(const PairFiles& files, const LentVolumes& lent, const InputVolume& fixed,
                                 const InputVolume& moving) {
  const std::vector<Double3> from = points_in(fixed, true, files.fixed_points, lent.fixed_points, client_),
                             to = points_in(moving, false, files.moving_points, lent.moving_points, client_);
  if (from.size() != to.size() || from.empty()) {
    throw InputError(fmt::format("{} has {} points and {} has {}. Give each landmark a row in both, in the same order.",
                                 files.fixed_points.string(), from.size(), files.moving_points.string(), to.size()));
  }
  for (std::size_t index = 0; index < from.size(); ++index) landmarks_.push_back({from[index], to[index]});
}

std::vector<const InputVolume*> GuideInputs::volumes() const {
  std::vector<const InputVolume*> all;
  if (labels_) all = {&labels_->fixed, &labels_->moving};
  if (bodies_) all.push_back(&*bodies_);
  for (const Both& pair : further_) all.insert(all.end(), {&pair.fixed, &pair.moving});
  return all;
}

std::int64_t GuideInputs::bytes() const {
  std::int64_t held = 0;
  for (const InputVolume* input : volumes()) held += is_left_in_place(*input) ? 0 : input->bytes();
  return held;
}

void GuideInputs::require_unchanged() const {
  for (const InputVolume* input : volumes()) {
    if (is_left_in_place(*input)) input->require_unchanged();
  }
}

std::shared_ptr<const LabelPair> GuideInputs::read_labels() const {
  const auto& [fixed, moving] = *labels_;
  std::optional<LabelMap> of_fixed, of_moving;
  read_both([&] { of_fixed.emplace(source_of(labels_->fixed), labels_->fixed.path().string()); },
            [&] { of_moving.emplace(source_of(labels_->moving), labels_->moving.path().string()); },
            fixed.is_lazy() || moving.is_lazy());
  auto labels = std::make_shared<const LabelPair>(std::move(*of_fixed), std::move(*of_moving));
  if (labels->shared.empty()) {
    throw InputError(
        fmt::format("{} and {} have no label in common. Give corresponding structures equal values, other than 0.",
                    fixed.path().string(), moving.path().string()));
  }
  note_lone_labels(*labels, labels->fixed, &LabelPair::Places::in_fixed, fixed.path(), client_);
  note_lone_labels(*labels, labels->moving, &LabelPair::Places::in_moving, moving.path(), client_);
  return labels;
}

std::shared_ptr<const Guidance> GuideInputs::read() const {
  if (landmarks_.empty() && volumes().empty()) return nullptr;
  Guidance guidance{.landmarks = landmarks_, .labels = labels_ ? read_labels() : nullptr};
  if (bodies_) {
    guidance.bodies = std::make_shared<const LabelMap>(source_of(*bodies_), bodies_->path().string());
    if (guidance.bodies->structures().empty())
      throw InputError(bodies_->path().string(), ": it has no label other than 0.");
  }
  for (const Both& pair : further_) {
    SourcePair& sources = guidance.further.emplace_back();
    read_both([&] { sources.fixed = source_of(pair.fixed); }, [&] { sources.moving = source_of(pair.moving); },
              pair.fixed.is_lazy() || pair.moving.is_lazy());
  }
  return std::make_shared<const Guidance>(std::move(guidance));
}

}  // namespace volmatch
