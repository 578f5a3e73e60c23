// The attributes that are read or written, and their values in GDCM's data sets. A missing one is empty or 0.
#pragma once

#include <gdcmDataSet.h>

#include <optional>
#include <string>
#include <vector>

namespace volmatch::io::dicom {

using gdcm::DataSet;

/// The group in the upper half, and the element in the lower.
enum class Tag : std::uint32_t {
  kCharacterSet = 0x0008'0005,
  kImageType = 0x0008'0008,
  kSopClass = 0x0008'0016,
  kSopInstance = 0x0008'0018,
  kStudyDate = 0x0008'0020,
  kSeriesDate = 0x0008'0021,
  kAcquisitionDate = 0x0008'0022,
  kContentDate = 0x0008'0023,
  kAcquisitionDateTime = 0x0008'002A,
  kStudyTime = 0x0008'0030,
  kSeriesTime = 0x0008'0031,
  kAcquisitionTime = 0x0008'0032,
  kContentTime = 0x0008'0033,
  kAccessionNumber = 0x0008'0050,
  kModality = 0x0008'0060,
  kManufacturer = 0x0008'0070,
  kReferringPhysician = 0x0008'0090,
  kCodeValue = 0x0008'0100,
  kCodingScheme = 0x0008'0102,
  kCodeMeaning = 0x0008'0104,
  kStudyDescription = 0x0008'1030,
  kSeriesDescription = 0x0008'103E,
  kModelName = 0x0008'1090,
  kReferencedSeries = 0x0008'1115,
  kReferencedImages = 0x0008'1140,
  kReferencedInstances = 0x0008'114A,
  kReferencedClass = 0x0008'1150,
  kReferencedInstance = 0x0008'1155,
  kOtherStudies = 0x0008'1200,
  kFrameType = 0x0008'9007,
  kComplexComponent = 0x0008'9208,
  kPatientName = 0x0010'0010,
  kPatientId = 0x0010'0020,
  kPatientIdIssuer = 0x0010'0021,
  kBirthDate = 0x0010'0030,
  kPatientSex = 0x0010'0040,
  kBodyPart = 0x0018'0015,
  kEchoTime = 0x0018'0081,
  kEchoNumber = 0x0018'0086,
  kSpacingBetweenSlices = 0x0018'0088,
  kSerialNumber = 0x0018'1000,
  kSoftwareVersions = 0x0018'1020,
  kTriggerTime = 0x0018'1060,
  kFrameDateTime = 0x0018'9074,
  kEffectiveEchoTime = 0x0018'9082,
  kEchoGroup = 0x0018'9114,
  kCardiacGroup = 0x0018'9118,
  kMrFrameTypeGroup = 0x0018'9226,
  kStudyUid = 0x0020'000D,
  kSeriesUid = 0x0020'000E,
  kStudyId = 0x0020'0010,
  kSeriesNumber = 0x0020'0011,
  kAcquisitionNumber = 0x0020'0012,
  kInstanceNumber = 0x0020'0013,
  kPosition = 0x0020'0032,
  kOrientation = 0x0020'0037,
  kFrameOfReference = 0x0020'0052,
  kLaterality = 0x0020'0060,
  kTemporalPosition = 0x0020'0100,
  kPositionReference = 0x0020'1040,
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
  kDeformableRegistrations = 0x0064'0002,
  kSourceFrameOfReference = 0x0064'0003,
  kVectorGrids = 0x0064'0005,
  kGridDimensions = 0x0064'0007,
  kGridResolution = 0x0064'0008,
  kVectors = 0x0064'0009,
  kPreMatrix = 0x0064'000F,
  kPostMatrix = 0x0064'0010,
  kContentLabel = 0x0070'0080,
  kContentDescription = 0x0070'0081,
  kContentCreator = 0x0070'0084,
  kRegistrations = 0x0070'0308,
  kMatrixRegistrations = 0x0070'0309,
  kMatrices = 0x0070'030A,
  kMatrixType = 0x0070'030C,
  kRegistrationMethod = 0x0070'030D,
  kDoseOffsets = 0x3004'000C,
  kDoseScaling = 0x3004'000E,
  kMatrix = 0x3006'00C6,
  kSharedGroups = 0x5200'9229,
  kPlaneGroups = 0x5200'9230,
};

bool has(const DataSet& data, Tag tag);
/// Valid as long as the data set is.
std::string_view view_of(const DataSet& data, Tag tag);
std::string bytes_of(const DataSet& data, Tag tag);
std::string text_of(const DataSet& data, Tag tag);
int short_of(const DataSet& data, Tag tag);
/// Of decimal text or of a binary type, as the standard has it for this tag.
std::vector<double> numbers_of(const DataSet& data, Tag tag);
std::optional<double> number_of(const DataSet& data, Tag tag);
std::vector<DataSet> items_of(const DataSet& data, Tag tag);

/// Text or binary numbers, with the value representation that the standard gives the tag.
void put_value(DataSet& data, Tag tag, std::string bytes);
void put_short(DataSet& data, Tag tag, int value);
/// The sequence and its items end at marks.
void put_items(DataSet& data, Tag tag, const std::vector<DataSet>& items);

}  // namespace volmatch::io::dicom
