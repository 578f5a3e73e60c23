#include "io/read/dicom/planes.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdio>

#include "io/read/dicom/attributes.h"
#include "io/read/refusal.h"

namespace volmatch::io {
namespace {

using namespace dicom;
using enum Tag;

/// An enhanced file keeps each attribute in a functional group of the plane or of all planes.
struct PlaneAttributes {
  const DataSet& file;
  const DataSet& shared;
  const DataSet& own;

  /// What `read` finds in the first place that has the tag.
  template <class Read>
  auto find(Tag group, Tag tag, Read read) const {
    for (const DataSet* groups : {&own, &shared}) {
      const std::vector<DataSet> items = items_of(*groups, group);
      if (!items.empty() && has(items[0], tag)) return read(items[0], tag);
    }
    return read(file, tag);
  }
  std::vector<double> numbers(Tag group, Tag tag) const { return find(group, tag, numbers_of); }
  std::optional<double> number(Tag group, Tag tag) const { return find(group, tag, number_of); }
  std::string text(Tag group, Tag tag) const { return find(group, tag, text_of); }
};

/// PS3.3 C.11.1: the number of entries, the stored value of the first, and their bits.
ValueMap modality_lut(const DataSet& lut, bool is_signed) {
  const std::vector<double> descriptor = numbers_of(lut, kLutDescriptor);
  const std::string bytes = bytes_of(lut, kLutData);
  const std::size_t entries = descriptor.empty() || descriptor[0] == 0 ? 1 << 16 : std::size_t(descriptor[0]);
  const bool has_words = bytes.size() >= 2 * entries;
  if (descriptor.size() != 3 || (!has_words && (descriptor[2] > 8 || bytes.size() < entries))) {
    refuse_damaged("its Modality LUT is shorter than it says");
  }
  const std::vector<double> words = numbers_of(lut, kLutData);
  std::vector<float> table(entries);
  for (std::size_t at = 0; at < entries; ++at)
    table[at] = has_words ? float(words[at]) : float(std::uint8_t(bytes[at]));
  const double first = is_signed ? std::int16_t(std::uint16_t(descriptor[1])) : descriptor[1];
  return {1, -first, std::make_shared<const std::vector<float>>(std::move(table))};
}

ValueMap linear_map(const PlaneAttributes& attributes) {
  const auto factor = [](std::optional<double> stated) { return stated.value_or(0) == 0 ? 1 : *stated; };
  // A parametric map's rescale is always the identity.
  if (text_of(attributes.file, kSopClass) == "1.2.840.10008.5.1.4.1.1.30") {
    if (const auto slope = attributes.number(kRealWorldGroup, kRealWorldSlope)) {
      return {factor(slope), attributes.number(kRealWorldGroup, kRealWorldIntercept).value_or(0)};
    }
  }
  const double dose = factor(number_of(attributes.file, kDoseScaling));
  return {factor(attributes.number(kRescaleGroup, kSlope)) * dose,
          attributes.number(kRescaleGroup, kIntercept).value_or(0) * dose};
}

/// From YYYYMMDD and HHMMSS.FFFFFF. The time may stop after any part, and old files have dots and colons in both.
double calendar_seconds(std::string date, std::string time) {
  std::erase(date, '.');
  std::erase(time, ':');
  int year = 1970;
  unsigned month = 1, day = 1, hours = 0, minutes = 0;
  std::sscanf(date.c_str(), "%4d%2u%2u", &year, &month, &day);
  std::sscanf(time.c_str(), "%2u%2u", &hours, &minutes);
  double seconds = 0;
  if (time.size() > 4) std::from_chars(time.data() + 4, time.data() + time.size(), seconds, std::chars_format::fixed);
  const std::chrono::sys_days midnight = std::chrono::year(year) / std::chrono::month(month) / std::chrono::day(day);
  return 86400.0 * double(midnight.time_since_epoch().count()) + 3600.0 * hours + 60.0 * minutes +
         (std::isfinite(seconds) ? seconds : 0);
}

double acquisition_seconds(const PlaneAttributes& attributes) {
  const DataSet& file = attributes.file;
  std::string both = attributes.text(kContentGroup, kFrameDateTime);
  if (both.empty() && text_of(file, kAcquisitionTime).empty()) both = text_of(file, kAcquisitionDateTime);
  if (both.size() > 8) return calendar_seconds(both.substr(0, 8), both.substr(8));
  return calendar_seconds(text_of(file, kAcquisitionDate), text_of(file, kAcquisitionTime));
}

void read_order(const PlaneAttributes& attributes, std::size_t index, DicomPlane& plane) {
  const DataSet& file = attributes.file;
  const auto either = [](std::optional<double> first, std::optional<double> second) { return first ? first : second; };
  plane.channel = {attributes.number(kSegmentGroup, kSegmentNumber).value_or(0),
                   number_of(file, kEchoNumber).value_or(0),
                   either(attributes.number(kEchoGroup, kEffectiveEchoTime), number_of(file, kEchoTime)).value_or(0),
                   attributes.text(kMrFrameTypeGroup, kComplexComponent) +
                       attributes.text(kMrFrameTypeGroup, kFrameType) + text_of(file, kImageType)};
  const auto trigger_ms = either(attributes.number(kCardiacGroup, kCardiacDelay), number_of(file, kTriggerTime));
  const std::optional<double> reference_ms = number_of(file, kFrameReferenceTime);
  const double acquired = acquisition_seconds(attributes);
  plane.clocks = {trigger_ms.value_or(0) / 1000, reference_ms.value_or(0) / 1000, acquired};
  plane.order_in_time = {
      either(attributes.number(kContentGroup, kTemporalIndex), number_of(file, kTemporalPosition)).value_or(0),
      attributes.number(kRespiratoryGroup, kRespiratoryPercent).value_or(0),
      attributes.number(kCardiacGroup, kCardiacPercent).value_or(0),
      either(trigger_ms, reference_ms).value_or(0),
      acquired,
      number_of(file, kAcquisitionNumber).value_or(0),
      number_of(file, kInstanceNumber).value_or(0),
      double(index)};
}

/// `pose` has the position and orientation if no functional group does.
std::optional<DicomPlane> placed_plane(const PlaneAttributes& attributes, const DataSet& pose) {
  const PlaneAttributes posed{pose, attributes.shared, attributes.own};
  const std::vector<double> position = posed.numbers(kPositionGroup, kPosition);
  const std::vector<double> cosines = posed.numbers(kOrientationGroup, kOrientation);
  const std::vector<double> spacing = attributes.numbers(kMeasuresGroup, kPixelSpacing);
  if (position.size() != 3 || cosines.size() != 6 || spacing.size() != 2) return std::nullopt;
  const auto step = [&](int first, double distance) {
    const Double3 direction{cosines[first], cosines[first + 1], cosines[first + 2]};
    return direction * (distance / length(direction));
  };
  return DicomPlane{{position[0], position[1], position[2]},
                    step(0, spacing[1]),
                    step(3, spacing[0]),
                    attributes.number(kMeasuresGroup, kSpacingBetweenSlices).value_or(0)};
}

bool is_reconstructed_spect(const DataSet& data) {
  return text_of(data, kImageType).find("RECON ") != std::string::npos && has(data, kDetectors);
}

/// How far each plane lies from the first along its normal, in the files that state only the first one's position.
std::vector<double> offsets_of_planes(const DataSet& data) {
  // PS3.3 C.8.4.15: a negative spacing stacks the slices against the normal.
  if (is_reconstructed_spect(data)) {
    std::vector<double> slices = numbers_of(data, kSliceVector);
    const double spacing = number_of(data, kSpacingBetweenSlices).value_or(0);
    for (double& slice : slices) slice = (slice - 1) * spacing;
    return spacing == 0 ? std::vector<double>() : slices;
  }
  // PS3.3 C.8.8.3.2: they start at 0, or at the first plane's own z.
  std::vector<double> offsets = numbers_of(data, kDoseOffsets);
  const double first = offsets.empty() ? 0 : offsets[0];
  for (double& offset : offsets) offset -= first;
  return offsets;
}

}  // namespace

std::vector<DicomPlane> read_dicom_planes(const DataSet& data) {
  std::vector<DataSet> shared = items_of(data, kSharedGroups);
  shared.resize(1);
  const std::vector<DataSet> own = items_of(data, kPlaneGroups);
  const std::vector<DataSet> detectors =
      is_reconstructed_spect(data) ? items_of(data, kDetectors) : std::vector<DataSet>();
  const DataSet& pose = detectors.empty() || !has(detectors[0], kPosition) ? data : detectors[0];
  const double count = std::max(number_of(data, kPlaneCount).value_or(1), 1.0);
  const std::vector<double> offsets = own.empty() && count > 1 ? offsets_of_planes(data) : std::vector<double>();
  if (double(std::max({own.size(), offsets.size(), std::size_t{1}})) != count) return {};
  const std::vector<DataSet> luts = items_of(data, kModalityLut);
  const ValueMap lut = luts.empty() ? ValueMap{} : modality_lut(luts[0], short_of(data, kIsSigned) == 1);

  const DataSet none;
  std::vector<DicomPlane> planes;
  for (std::size_t index = 0; index < std::size_t(count); ++index) {
    const PlaneAttributes attributes{data, shared[0], own.empty() ? none : own[index]};
    std::optional<DicomPlane> plane = placed_plane(attributes, pose);
    if (!plane) return {};
    if (!offsets.empty()) plane->position += plane->normal() * (offsets[index] / length(plane->normal()));
    plane->values = lut.table ? lut : linear_map(attributes);
    read_order(attributes, index, *plane);
    planes.push_back(std::move(*plane));
  }
  return planes;
}

}  // namespace volmatch::io
