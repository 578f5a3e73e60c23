#include "io/read/dicom_file.h"

#include <gdcmMediaStorage.h>
#include <gdcmPixmapReader.h>
#include <gdcmSequenceOfItems.h>
#include <gdcmTrace.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <mutex>
#include <sstream>

#include "io/read/byte_source.h"
#include "io/read/dicom_structure.h"

namespace volmatch::io {
namespace {

using gdcm::DataSet;
using gdcm::Tag;

const Tag kImageType(0x0008, 0x0008);
const Tag kSopClass(0x0008, 0x0016);
const Tag kMediaSopClass(0x0002, 0x0002);
const Tag kSeriesDescription(0x0008, 0x103E);
const Tag kSeriesUid(0x0020, 0x000E);
const Tag kSeriesNumber(0x0020, 0x0011);
const Tag kPosition(0x0020, 0x0032);
const Tag kOrientation(0x0020, 0x0037);
const Tag kPositionGroup(0x0020, 0x9113);
const Tag kOrientationGroup(0x0020, 0x9116);
const Tag kSamplesPerPixel(0x0028, 0x0002);
const Tag kPhotometric(0x0028, 0x0004);
const Tag kFrames(0x0028, 0x0008);
const Tag kRows(0x0028, 0x0010);
const Tag kColumns(0x0028, 0x0011);
const Tag kPixelSpacing(0x0028, 0x0030);
const Tag kBitsAllocated(0x0028, 0x0100);
const Tag kBitsStored(0x0028, 0x0101);
const Tag kHighBit(0x0028, 0x0102);
const Tag kIsSigned(0x0028, 0x0103);
const Tag kIntercept(0x0028, 0x1052);
const Tag kSlope(0x0028, 0x1053);
const Tag kMeasuresGroup(0x0028, 0x9110);
const Tag kRescaleGroup(0x0028, 0x9145);
const Tag kSharedGroups(0x5200, 0x9229);
const Tag kFrameGroups(0x5200, 0x9230);
const Tag kPixelData(0x7FE0, 0x0010);

std::string bytes_of(const DataSet& data, const Tag& tag) {
  const gdcm::ByteValue* value = data.FindDataElement(tag) ? data.GetDataElement(tag).GetByteValue() : nullptr;
  return value && value->GetPointer() ? std::string(value->GetPointer(), value->GetLength()) : "";
}

std::string text_of(const DataSet& data, const Tag& tag) {
  std::string text = bytes_of(data, tag);
  text.resize(std::strlen(text.c_str()));
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

int short_of(const DataSet& data, const Tag& tag) {
  std::uint16_t value = 0;
  if (const std::string bytes = bytes_of(data, tag); bytes.size() == 2) std::memcpy(&value, bytes.data(), 2);
  return value;
}

std::vector<double> numbers_of(const DataSet& data, const Tag& tag) {
  std::string text = text_of(data, tag);
  std::ranges::replace(text, '\\', ' ');
  // Some writers follow their locale.
  std::ranges::replace(text, ',', '.');
  std::istringstream words(text);
  return {std::istream_iterator<double>(words), {}};
}

std::vector<DataSet> items_of(const DataSet& data, const Tag& tag) {
  std::vector<DataSet> items;
  if (!data.FindDataElement(tag)) return items;
  if (const auto sequence = data.GetDataElement(tag).GetValueAsSQ()) {
    for (auto item = sequence->Begin(); item != sequence->End(); ++item) items.push_back(item->GetNestedDataSet());
  }
  return items;
}

/// An enhanced file keeps each attribute in a functional group of the frame or of all frames.
std::optional<DicomFrame> frame_of(const DataSet& data, const DataSet& shared, const DataSet& own) {
  const auto find = [&](const Tag& group, const Tag& tag) {
    for (const DataSet* groups : {&own, &shared}) {
      if (const auto items = items_of(*groups, group); !items.empty()) return numbers_of(items[0], tag);
    }
    return numbers_of(data, tag);
  };
  const std::vector<double> position = find(kPositionGroup, kPosition);
  const std::vector<double> cosines = find(kOrientationGroup, kOrientation);
  const std::vector<double> spacing = find(kMeasuresGroup, kPixelSpacing);
  const std::vector<double> slope = find(kRescaleGroup, kSlope);
  const std::vector<double> intercept = find(kRescaleGroup, kIntercept);
  if (position.size() != 3 || cosines.size() != 6 || spacing.size() != 2) return std::nullopt;
  const auto step = [&](int first, double distance) {
    const Double3 direction{cosines[first], cosines[first + 1], cosines[first + 2]};
    return direction * (distance / length(direction));
  };
  return DicomFrame{{position[0], position[1], position[2]},
                    step(0, spacing[1]),
                    step(3, spacing[0]),
                    {slope.empty() || slope[0] == 0 ? 1 : slope[0], intercept.empty() ? 0 : intercept[0]}};
}

void read_frames(const DataSet& data, DicomFile& file) {
  std::vector<DataSet> shared = items_of(data, kSharedGroups);
  std::vector<DataSet> own = items_of(data, kFrameGroups);
  shared.resize(1);
  if (own.empty()) own.resize(1);
  for (const DataSet& groups : own) {
    if (const auto frame = frame_of(data, shared[0], groups)) file.frames.push_back(*frame);
  }
  const std::vector<double> count = numbers_of(data, kFrames);
  if (double(file.frames.size()) != (count.empty() ? 1 : std::max(count[0], 1.0)) || file.frames.size() != own.size()) {
    refuse("it lacks the position, orientation or pixel spacing of a slice. Convert the series with dcm2niix.");
  }
}

void read_pixel_format(const DataSet& data, DicomFile& file) {
  if (short_of(data, kSamplesPerPixel) > 1 || text_of(data, kPhotometric).starts_with("PALETTE")) {
    refuse("it has RGB colour pixels. Convert the series to grey values.");
  }
  if (text_of(data, kImageType).find("MOSAIC") != std::string::npos) {
    refuse("it is a Siemens mosaic. Convert the series with dcm2niix.");
  }
  const int bits = short_of(data, kBitsAllocated);
  const int is_signed = short_of(data, kIsSigned);
  file.bits_stored = short_of(data, kBitsStored);
  if ((bits != 8 && bits != 16 && bits != 32) || file.bits_stored < 1 || file.bits_stored > bits || is_signed > 1 ||
      short_of(data, kHighBit) >= bits || !text_of(data, kPhotometric).starts_with("MONOCHROME")) {
    refuse("its pixel format ({} of {} bits) is not supported. Convert it with dcm2niix.", file.bits_stored, bits);
  }
  using enum PixelType;
  file.type = bits == 8    ? (is_signed ? kInt8 : kUint8)
              : bits == 16 ? (is_signed ? kInt16 : kUint16)
                           : (is_signed ? kInt32 : kUint32);
}

std::int64_t pixel_bytes(const DicomFile& file) {
  return std::int64_t{file.columns} * file.rows * std::ssize(file.frames) * size_of(file.type);
}

bool is_image_class(const gdcm::File& file) {
  std::string uid = text_of(file.GetHeader(), kMediaSopClass);
  if (uid.empty()) uid = text_of(file.GetDataSet(), kSopClass);
  const auto type = gdcm::MediaStorage::GetMSType(uid.c_str());
  return uid.empty() || (type != gdcm::MediaStorage::MS_END && gdcm::MediaStorage::IsImage(type));
}

void silence_gdcm() {
  static std::once_flag once;
  std::call_once(once, [] {
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();
  });
}

}  // namespace

std::optional<DicomFile> read_dicom_header(const std::filesystem::path& path) {
  silence_gdcm();
  const std::optional<DicomPixelData> pixels = require_whole_dicom(path);
  gdcm::Reader reader;
  reader.SetFileName(path.c_str());
  if (!reader.ReadUpToTag(kPixelData, {kPixelData})) refuse_damaged("it is a corrupt DICOM file");
  if (!pixels) {
    if (is_image_class(reader.GetFile())) refuse_damaged("it is truncated: it has no pixel data");
    return std::nullopt;
  }
  const DataSet& data = reader.GetFile().GetDataSet();
  DicomFile file{.path = path,
                 .series_uid = text_of(data, kSeriesUid),
                 .series_number = text_of(data, kSeriesNumber),
                 .series_description = text_of(data, kSeriesDescription),
                 .columns = short_of(data, kColumns),
                 .rows = short_of(data, kRows),
                 .pixels_end = pixels->end};
  try {
    read_pixel_format(data, file);
    read_frames(data, file);
    const bool is_compressed = pixels->length == kDicomUndefinedLength;
    require_capacity(pixel_bytes(file),
                     is_compressed ? std::int64_t(std::filesystem::file_size(path)) * kMaxCodecRatio : pixels->length);
  } catch (const InputError& error) {
    file.fault = error.what();
  }
  return file;
}

std::vector<std::byte> decode_dicom(const DicomFile& file) {
  // GDCM aborts on stray bytes after the pixels.
  std::istringstream stream(first_bytes(file.path, file.pixels_end));
  gdcm::PixmapReader reader;
  reader.SetStream(stream);
  std::vector<std::byte> values(pixel_bytes(file));
  bool is_decoded = false;
  try {
    is_decoded = reader.Read() && reader.GetPixmap().GetBufferLength() == values.size() &&
                 reader.GetPixmap().GetBuffer(reinterpret_cast<char*>(values.data()));
  } catch (const gdcm::Exception&) {
    is_decoded = false;
  }
  if (!is_decoded) refuse_damaged("its pixel data are corrupt, or in an encoding that GDCM cannot decode");
  return values;
}

}  // namespace volmatch::io
