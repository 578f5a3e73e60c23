#include "io/read/dicom/stack.h"

#include <algorithm>
#include <map>
#include <span>

#include "io/read/slice_folder.h"
#include "io/read/stored_volume.h"

namespace volmatch::io {
namespace {

struct Entry {
  const DicomPlane* plane;
  const std::string* name;
  DicomStack::Slot* slot;
};

/// The planes at one position.
using Pile = std::span<Entry>;

void require_alike(const DicomSeries& series, const std::vector<std::string>& names) {
  for (std::size_t index = 0; index < series.size(); ++index) {
    const DicomFile& file = series[index];
    if (!file.fault.empty()) refuse("{}: {}", names[index], file.fault);
    for (const DicomPlane& plane : file.planes) {
      const DicomPlane& first = series[0].planes[0];
      const double drift = length(plane.row_step - first.row_step) / length(first.row_step) * file.columns +
                           length(plane.column_step - first.column_step) / length(first.column_step) * file.rows;
      if (!std::isfinite(drift + length(plane.position) / length(plane.normal()) +
                         dot(plane.position, first.normal()))) {
        refuse("{}: its pixel spacing or orientation is zero. Export the series again.", names[index]);
      }
      if (file.columns == series[0].columns && file.rows == series[0].rows && drift <= kDicomToleranceVoxels) continue;
      if (index == 0) refuse("{}: its planes differ in spacing or orientation. Export one stack.", names[0]);
      refuse("{} and {} differ in size, spacing or orientation. Move any localizer out of the folder.", names[0],
             names[index]);
    }
  }
}

std::vector<Pile> piles_of(std::vector<Entry>& entries) {
  const DicomPlane& first = *entries[0].plane;
  const double same_within = 0.01 * std::min(length(first.row_step), length(first.column_step));
  std::ranges::stable_sort(entries, {}, [&](const Entry& entry) { return dot(entry.plane->position, first.normal()); });
  std::vector<Pile> piles;
  for (auto begin = entries.begin(); begin != entries.end(); begin += std::ssize(piles.back())) {
    const auto is_elsewhere = [&](const Entry& entry) {
      return length(entry.plane->position - begin->plane->position) > same_within;
    };
    piles.emplace_back(begin, std::find_if(begin + 1, entries.end(), is_elsewhere));
  }
  return piles;
}

[[noreturn]] void refuse_duplicates(const Entry& one, const Entry& other) {
  if (one.name == other.name) refuse_damaged(fmt::format("{}: it has one segment twice at a position", *one.name));
  refuse("{} and {} are duplicate slices at one position. Keep one copy of each.", *one.name, *other.name);
}

/// Puts each channel's planes together, in the order of time.
void sort_pile(Pile pile) {
  const auto key = [](const Entry& entry) { return std::tie(entry.plane->channel, entry.plane->order_in_time); };
  std::ranges::stable_sort(pile, {}, key);
  if (const auto twin = std::ranges::adjacent_find(pile, {}, key); twin != pile.end())
    refuse_duplicates(*twin, twin[1]);
}

/// 1 unless each kind of plane is there equally often.
std::size_t channels_in(Pile sorted) {
  std::map<decltype(DicomPlane::channel), std::size_t> counts;
  for (const Entry& entry : sorted) ++counts[entry.plane->channel];
  const auto is_even_share = [&](const auto& kind) { return kind.second * counts.size() == sorted.size(); };
  return std::ranges::all_of(counts, is_even_share) ? counts.size() : 1;
}

/// By the first clock that runs on through all frames, as a trigger time that starts anew with each repeat does not.
/// 0 if there is none, or if the frames are not evenly spaced.
double frame_step(Pile frames) {
  // Times that are rounded to whole seconds must still pass.
  constexpr double kMostStepsOff = 0.35;
  for (std::size_t clock = 0; clock < frames[0].plane->clocks.size() && frames.size() > 1; ++clock) {
    const auto time = [clock](const Entry& entry) { return entry.plane->clocks[clock]; };
    if (std::ranges::adjacent_find(frames, std::greater_equal(), time) != frames.end()) continue;
    const double step = (time(frames.back()) - time(frames[0])) / double(frames.size() - 1);
    for (std::size_t at = 0; at < frames.size(); ++at) {
      if (!(std::abs((time(frames[at]) - time(frames[0])) / step - double(at)) <= kMostStepsOff)) return 0;
    }
    return step;
  }
  return 0;
}

SeriesShape sort_into_frames(const std::vector<Pile>& piles) {
  std::ranges::for_each(piles, sort_pile);
  const auto [thinnest, thickest] = std::ranges::minmax(piles, {}, &Pile::size);
  if (thinnest.size() != thickest.size()) {
    refuse(
        "a slice is missing or is a duplicate: there are {} images at the position of {}, and {} at that of {}.\n"
        "Export the whole series, with each image once.",
        thickest.size(), *thickest[0].name, thinnest.size(), *thinnest[0].name);
  }
  std::size_t channels = channels_in(piles[0]);
  if (std::ranges::any_of(piles, [&](Pile pile) { return channels_in(pile) != channels; })) channels = 1;
  const std::size_t frames = piles[0].size() / channels;
  for (const Pile pile : piles) {
    if (channels == 1)
      std::ranges::stable_sort(pile, {}, [](const Entry& entry) { return entry.plane->order_in_time; });
    for (std::size_t at = 0; at < pile.size(); ++at) {
      pile[at].slot->frame = int(at % frames);
      pile[at].slot->channel = int(at / frames);
    }
  }
  return {int(frames), int(channels), frame_step(piles[0].first(frames))};
}

SeriesShape sort_into_segments(const std::vector<Pile>& piles) {
  const auto segment_of = [](const Entry& entry) { return std::get<0>(entry.plane->channel); };
  std::map<double, int> channel_of;
  for (const Pile pile : piles) {
    std::ranges::stable_sort(pile, {}, segment_of);
    if (const auto twin = std::ranges::adjacent_find(pile, {}, segment_of); twin != pile.end()) {
      refuse_duplicates(*twin, twin[1]);
    }
    for (const Entry& entry : pile) channel_of[segment_of(entry)];
  }
  int channels = 0;
  for (auto& [segment, channel] : channel_of) channel = channels++;
  for (const Pile pile : piles) {
    for (const Entry& entry : pile) entry.slot->channel = channel_of[segment_of(entry)];
  }
  return {.channels = channels};
}

}  // namespace

DicomStack stack_planes(const DicomSeries& series) {
  const std::vector<std::string> names = short_names(paths_of(series));
  require_alike(series, names);

  DicomStack stack{{}, {}, std::vector<std::vector<DicomStack::Slot>>(series.size())};
  std::vector<Entry> entries;
  for (std::size_t file = 0; file < series.size(); ++file) {
    stack.slots[file].resize(series[file].planes.size());
    for (std::size_t plane = 0; plane < series[file].planes.size(); ++plane) {
      entries.push_back({&series[file].planes[plane], &names[file], &stack.slots[file][plane]});
    }
  }
  const std::vector<Pile> piles = piles_of(entries);
  stack.shape = series[0].is_segmentation() ? sort_into_segments(piles) : sort_into_frames(piles);
  for (const Pile pile : piles) {
    for (const Entry& entry : pile) entry.slot->slice = int(stack.slices.size());
    stack.slices.push_back({pile[0].plane->position, *pile[0].name});
  }
  return stack;
}

}  // namespace volmatch::io
