#include "core/registration/prepare/scan.h"

#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/geometry/interpolate.h"
#include "core/registration/prepare/camera_pattern.h"
#include "core/registration/prepare/cluster.h"
#include "core/registration/prepare/foreground.h"
#include "core/registration/prepare/probing.h"
#include "core/registration/prepare/usable_box.h"

namespace volmatch {
namespace {

/// Scanners fill what lies outside their view with one value far from all others. Takes it out of the sample. If it
/// fills much of the volume it is a background, whose outline is worth matching, and is not returned.
double take_padding(std::vector<double>& sample) {
  for (const double extreme : {sample.front(), sample.back()}) {
    if (std::ranges::upper_bound(sample, extreme) - std::ranges::lower_bound(sample, extreme) < 8) continue;
    std::vector<double> rest = sample;
    std::erase(rest, extreme);
    // A volume of a few levels, such as a segmentation, has gaps everywhere.
    std::vector<double> levels = rest;
    if (std::unique(levels.begin(), levels.end()) - levels.begin() < 32) continue;
    const ValueRange usual = usual_range(rest);
    if (std::max(rest.front() - extreme, extreme - rest.back()) < 0.4 * (usual.high - usual.low)) continue;
    const bool is_background = 5 * rest.size() < 3 * sample.size();
    sample = rest;
    return is_background ? kMissing : extreme;
  }
  return kMissing;
}

/// The voxels of a mask of `size` that `voxels` lie in, or else the nearest.
Box mask_box_under(const Box& voxels, const Affine& mask_from_voxel, Int3 size) {
  Box box;
  for (int corner = 0; corner < 8; ++corner) {
    const Double3 place = mask_from_voxel(voxels.first.as<double>() + corner_index(voxels.size, corner));
    box = box.joined({nearest_inside(place + 0.5, size).as<int>(), Int3::all(1)});
  }
  // Rounding may put a voxel between the corners one further.
  return box.grown(Int3::all(1), size);
}

constexpr int kMostLag = DetailProbe::kLags - 1;
using LagSums = std::array<double, DetailProbe::kLags>;

/// The first lag at which the autocorrelation falls to `level`.
double correlation_length(const LagSums& products, const LagSums& counts, double level) {
  double before = 1;
  for (int lag = 1; lag <= kMostLag; ++lag) {
    if (!(products[0] > 0) || counts[lag] == 0) return lag - 1;
    const double correlation = products[lag] / counts[lag] / (products[0] / counts[0]);
    if (correlation < level) return lag - (level - correlation) / (before - correlation);
    before = correlation;
  }
  return kMostLag;
}

}  // namespace

Scan::Scan(const VolumeSource& source, const VolumeSource* mask, const Tuning& tuning, const BrickSizes& sizes)
    : source_(source, {{}, source.grid().size}, sizes.most_whole_voxels), usable_{{}, source.grid().size} {
  if (mask != nullptr) {
    mask_from_voxel_ = source.grid().index_in(mask->grid());
    mask_.emplace(*mask, mask_box_under(usable_, mask_from_voxel_, mask->grid().size), sizes.most_whole_voxels);
  }
  // Once before the values are sampled, so that a frame of missing voxels or of padding does not change the sample. In
  // a large volume, that is worth a pass over the disk only for a mask.
  if (mask_ || (may_have_gaps() && !is_streamed())) find_usable_box();
  if (!blank_ && !is_streamed()) crop_padding(tuning);
  if (!blank_) choose_intensity_map();
  if (!blank_ && !std::isnan(map_.padding) && !is_streamed()) find_usable_box();
  if (blank_) return;
  air_ = map_.low + 1 + tuning.air_level;
  tbb::parallel_invoke([&] { find_background(); }, [&] { measure_detail(tuning); });
}

void Scan::look_at(const Box& box, const Looker& look) const {
  HostMemory buffer;
  const ArrayRef values = source_.read(box, buffer);
  ArrayHolder::work_at(values, [&](Executor* holder) { show(values, box.first, holder, look); });
}

void Scan::look_at(const Box& box, Executor& executor, HostMemory& buffer, const Looker& look) const {
  const bool is_held = held_box_.joined(box) == held_box_;
  show(is_held ? held_voxels_.cropped({box.first - held_box_.first, box.size}) : source_.read(box, buffer), box.first,
       &executor, look);
}

Scan Scan::holding(const ArrayRef& voxels, Int3 first) const {
  Scan copy = *this;
  copy.held_box_ = {first, voxels.size};
  copy.held_voxels_ = voxels;
  return copy;
}

void Scan::show(const ArrayRef& values, Int3 first, Executor* executor, const Looker& look) const {
  const ReachableArray reachable(executor, values);
  if (!mask_) return look(executor, {reachable.voxels(), first, {}});
  const Int3 mask_size = mask_->grid().size;
  const Box under = mask_box_under({first, values.size}, mask_from_voxel_, mask_size);
  HostMemory buffer;
  const ReachableArray mask(executor, mask_->read(under, buffer));
  look(executor, {reachable.voxels(), first, {mask.voxels(), under.first, mask_size, mask_from_voxel_}});
}

std::int64_t Scan::bytes_of(Int3 size) const {
  const std::int64_t own = count(size) * size_of(source_.type());
  if (!mask_) return own;
  // With what rounding adds to `mask_box_under`.
  const Double3 under = turned_size(mask_from_voxel_.linear, (size - 1).as<double>()) + 4.0;
  return own + count(lesser(under, mask_->grid().size.as<double>()).as<int>()) * size_of(mask_->type());
}

void Scan::widen_to(const Box& box) {
  if (box != usable_ && std::isnan(map_.padding)) map_.padding = cropped_padding_;
  usable_ = box;
}

void Scan::find_background() {
  std::map<double, int> tally;
  std::size_t samples = 0;
  for (const std::vector<double>& face : sample_faces(*this, usable_)) {
    samples += face.size();
    for (const double value : face) {
      if (is_known(map_(value))) ++tally[value];
    }
  }
  const auto commonest = std::ranges::max_element(tally, {}, [](const auto& entry) { return entry.second; });
  if (commonest == tally.end() || 5 * std::size_t(commonest->second) <= samples) return;
  const Foreground foreground = Foreground::of(*this, usable_, commonest->first);
  if (foreground.is_textured && foreground.is_solid) background_ = commonest->first;
}

void Scan::find_usable_box() {
  const Box found = known_box(*this, usable_, map_);
  blank_ = count(found.size) == 0;
  if (!blank_) usable_ = found;
}

void Scan::crop_padding(const Tuning& tuning) {
  // Padding may lie around air of another value. Each value is tried once, since a margin of it may stay.
  for (std::vector<double> tried; tried.size() < 3;) {
    const FaceValues faces = sample_faces(*this, usable_);
    const auto* const constant = std::ranges::find_if(faces, [&](const std::vector<double>& face) {
      return std::ranges::count(face, face[0]) == std::ssize(face) && std::ranges::count(tried, face[0]) == 0;
    });
    if (constant == faces.end()) return;
    const Box before = usable_;
    usable_ = without_padding(*this, usable_, tried.emplace_back(constant->front()), tuning);
    if (usable_ != before) cropped_padding_ = tried.back();
  }
}

const std::vector<float>& Scan::camera_pattern() const {
  tbb::collaborative_call_once(pattern_->first, [this] { pattern_->second = measure_camera_pattern(*this); });
  return pattern_->second;
}

void Scan::choose_intensity_map() {
  const int members = cluster_size(kValuesInCluster);
  std::vector<double> sample = sorted_sample(count(usable_.size), [&](int first, int places) {
    return probe_scan(*this, ValueProbe{}, scattered_places(usable_, first, places, members), members);
  });
  blank_ = sample.empty();
  if (blank_) return;
  map_.padding = take_padding(sample);
  ValueRange range = usual_range(sample);
  if (range.low == range.high) range = survey(*this, RangeProbe{}, pieces_to_survey(*this, usable_), range);
  blank_ = range.low == range.high;
  if (blank_) return;
  map_.centre = sample[sample.size() / 2];
  map_.scale = 1 / (range.high - range.low);
  // As far again as the usual range keeps bone and vessels, and tames metal and hot pixels.
  map_.low = float((range.low - map_.centre) * map_.scale - 1);
  map_.high = float((range.high - map_.centre) * map_.scale + 1);
}

/// From the autocorrelation of the differences between neighbours, along scattered lines of each axis.
void Scan::measure_detail(const Tuning& tuning) {
  constexpr int kLines = 256;
  const int members = cluster_size(4);
  std::vector<Line> lines;
  for (int axis = 0; axis < 3; ++axis) {
    const Int3 step = Int3::unit(axis);
    const int length = lesser(usable_.size[axis], DetailProbe::kMostLength);
    if (length == 1) continue;
    for (const Int3 start : scattered_places({usable_.first, usable_.size - step * (length - 1)}, 0, kLines, members))
      lines.push_back({start, step, length});
  }
  const std::vector<DetailProbe::Sums> sums = probe_scan(*this, DetailProbe{map_}, lines, members);
  Double3 neighbours = Double3::all(-1), lengths = Double3::all(std::numeric_limits<double>::infinity());
  auto line = sums.begin();
  for (int axis = 0; axis < 3; ++axis) {
    if (usable_.size[axis] == 1) continue;
    LagSums products{}, counts{};
    for (const auto end = line + kLines; line != end; ++line) {
      for (int lag = 0; lag <= kMostLag; ++lag) products[lag] += line->products[lag], counts[lag] += line->counts[lag];
    }
    neighbours[axis] = products[0] > 0 && counts[1] > 0 ? products[1] / counts[1] / (products[0] / counts[0]) : 0;
    lengths[axis] = correlation_length(products, counts, tuning.detail_correlation) * source_.grid().spacing()[axis];
  }
  smoothness_ = greatest(neighbours);
  detail_ = std::isfinite(least(lengths)) ? least(lengths) : 0;
}

bool are_identical(const VolumeSource& a, const VolumeSource& b) {
  const Int3 size = a.grid().size;
  if (a.type() != b.type() || !(size == b.grid().size && a.grid().physical_from_index == b.grid().physical_from_index))
    return false;
  HostMemory a_buffer, b_buffer;
  // From the middle on, where volumes differ soonest.
  for (int z = 0; z < size.z; ++z) {
    const Box slice{{0, 0, (z + size.z / 2) % size.z}, {size.x, size.y, 1}};
    const ArrayRef in_a = a.read(slice, a_buffer), in_b = b.read(slice, b_buffer);
    const std::vector<Band> bands = bands_of(slice);
    std::vector<int> same(bands.size());
    ArrayHolder::work_at(in_a.holder != nullptr ? in_a : in_b, [&](Executor* holder) {
      const ReachableArray first(holder, in_a), second(holder, in_b);
      probe_view(holder, SamenessProbe{{second.voxels(), slice.first, {}}}, {first.voxels(), slice.first, {}}, bands,
                 same.data());
    });
    if (std::ranges::count(same, 0) > 0) return false;
  }
  return true;
}

}  // namespace volmatch
