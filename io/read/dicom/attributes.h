// The attributes that are read, and their values in GDCM's data sets. A missing one is empty or 0.
#pragma once

#include <gdcmDataSet.h>

#include <optional>
#include <string>
#include <vector>

namespace volmatch::io::dicom {

using gdcm::DataSet;

/// The group in the upper half, and the element in the lower.
enum class Tag : std::uint32_t {
  kImageType = 0x0008'0008,
  kSopClass = 0x0008'0016,
  kAcquisitionDate = 0x0008'0022,
  kAcquisitionDateTime = 0x0008'002A,
  kAcquisitionTime = 0x0008'0032,
  kModality = 0x0008'0060,
  kSeriesDescription = 0x0008'103E,
  kFrameType = 0x0008'9007,
  kComplexComponent = 0x0008'9208,
  kEchoTime = 0x0018'0081,
  kEchoNumber = 0x0018'0086,
  kSpacingBetweenSlices = 0x0018'0088,
  kTriggerTime = 0x0018'1060,
  kFrameDateTime = 0x0018'9074,
  kEffectiveEchoTime = 0x0018'9082,
  kEchoGroup = 0x0018'9114,
  kCardiacGroup = 0x0018'9118,
  kMrFrameTypeGroup = 0x0018'9226,
  kSeriesUid = 0x0020'000E,
  kSeriesNumber = 0x0020'0011,
  kAcquisitionNumber = 0x0020'0012,
  kInstanceNumber = 0x0020'0013,
  kPosition = 0x0020'0032,
  kOrientation = 0x0020'0037,
  kTemporalPosition = 0x0020'0100,
  kContentGroup = 0x0020'9111,
  kPositionGroup = 0x0020'9113,
  kOrientationGroup = 0x0020'9116,
  kTemporalIndex = 0x0020'9128,
  kCardiacDelay = 0x0020'9153,
  kCardiacPercent = 0x0020'9241,
  kRespiratoryPercent = 0x0020'9245,
  kRespiratoryGroup = 0x0020'9253,
  kSamplesPerPixel = 0x0028'0002,
  kPhotometric = 0x0028'0004,
  kPlaneCount = 0x0028'0008,
  kRows = 0x0028'0010,
  kColumns = 0x0028'0011,
  kPixelSpacing = 0x0028'0030,
  kBitsAllocated = 0x0028'0100,
  kBitsStored = 0x0028'0101,
  kHighBit = 0x0028'0102,
  kIsSigned = 0x0028'0103,
  kIntercept = 0x0028'1052,
  kSlope = 0x0028'1053,
  kModalityLut = 0x0028'3000,
  kLutDescriptor = 0x0028'3002,
  kLutData = 0x0028'3006,
  kMeasuresGroup = 0x0028'9110,
  kRescaleGroup = 0x0028'9145,
  kRealWorldGroup = 0x0040'9096,
  kRealWorldIntercept = 0x0040'9224,
  kRealWorldSlope = 0x0040'9225,
  kDetectors = 0x0054'0022,
  kSliceVector = 0x0054'0080,
  kFrameReferenceTime = 0x0054'1300,
  kSegmentGroup = 0x0062'000A,
  kSegmentNumber = 0x0062'000B,
  kDoseOffsets = 0x3004'000C,
  kDoseScaling = 0x3004'000E,
  kSharedGroups = 0x5200'9229,
  kPlaneGroups = 0x5200'9230,
};

bool has(const DataSet& data, Tag tag);
std::string bytes_of(const DataSet& data, Tag tag);
std::string text_of(const DataSet& data, Tag tag);
int short_of(const DataSet& data, Tag tag);
/// Of decimal text or of a binary type, as the standard has it for this tag.
std::vector<double> numbers_of(const DataSet& data, Tag tag);
std::optional<double> number_of(const DataSet& data, Tag tag);
std::vector<DataSet> items_of(const DataSet& data, Tag tag);

void put_text(DataSet& data, Tag tag, gdcm::VR vr, std::string text);
void put_short(DataSet& data, Tag tag, int value);

}  // namespace volmatch::io::dicom
