#include "io/read/dicom/file.h"

#include <gdcmPixmapReader.h>
#include <gdcmTrace.h>
#include <gdcmUIDs.h>

#include <algorithm>
#include <mutex>
#include <sstream>

#include "core/available_memory.h"
#include "io/read/dicom/attributes.h"
#include "io/read/voxel_block.h"

namespace volmatch::io {
namespace {

using namespace dicom;
using enum Tag;

constexpr std::uint16_t kIntegerPixels = 0x0010;
constexpr std::uint16_t kFloatPixels = 0x0008;

enum class ObjectKind { kImage, kMayHavePixels, kOther, kUnknown };

ObjectKind kind_of(const std::string& sop_class) {
  gdcm::UIDs known;
  const bool is_standard = sop_class.starts_with("1.2.840.10008.");
  if (!is_standard || !known.SetFromUID(sop_class.c_str()) || !known.GetName()) return ObjectKind::kUnknown;
  const auto is_named = [name = std::string_view(known.GetName())](std::string_view word) {
    return name.find(word) != name.npos;
  };
  if (!is_named("Storage")) return ObjectKind::kUnknown;
  if (is_named("Image Storage")) return ObjectKind::kImage;
  const bool may_have_pixels =
      std::ranges::any_of(std::array{"Dose", "Segmentation", "Map", "Volume", "Private"}, is_named);
  return may_have_pixels ? ObjectKind::kMayHavePixels : ObjectKind::kOther;
}

bool gdcm_knows(const std::string& syntax) {
  return syntax.empty() || gdcm::TransferSyntax::GetTSType(syntax.c_str()) != gdcm::TransferSyntax::TS_END;
}

bool is_compressed(const DicomFile& file) { return file.pixels.length == kDicomUndefinedLength; }

/// GDCM decodes neither single bits nor floats.
bool is_read_directly(const DicomFile& file) { return file.bits_allocated == 1 || !is_integer(file.type); }

std::int64_t stored_bytes(const DicomFile& file) {
  return divide_up(file.plane_pixels() * std::ssize(file.planes) * file.bits_allocated, std::int64_t{8});
}

void read_integer_format(const DataSet& data, DicomFile& file) {
  const int bits = file.bits_allocated = short_of(data, kBitsAllocated);
  const int is_signed = short_of(data, kIsSigned);
  file.bits_stored = short_of(data, kBitsStored);
  if ((bits != 1 && bits != 8 && bits != 16 && bits != 32) || file.bits_stored < 1 || file.bits_stored > bits ||
      is_signed > int(bits > 1) || short_of(data, kHighBit) >= bits) {
    refuse("its pixel format ({} of {} bits) is not supported. Export it with 8, 16 or 32 bits.", file.bits_stored,
           bits);
  }
  using enum PixelType;
  file.type = bits <= 8    ? (is_signed ? kInt8 : kUint8)
              : bits == 16 ? (is_signed ? kInt16 : kUint16)
                           : (is_signed ? kInt32 : kUint32);
}

void read_pixel_format(const DataSet& data, DicomFile& file) {
  const std::string photometric = text_of(data, kPhotometric);
  // A label map's palette only colours its labels.
  if (short_of(data, kSamplesPerPixel) > 1 || (photometric.starts_with("PALETTE") && !file.is_segmentation())) {
    refuse("it has RGB colour pixels. Convert the series to grey values.");
  }
  if (text_of(data, kImageType).find("MOSAIC") != std::string::npos) {
    refuse("it is a Siemens mosaic. Convert the series with dcm2niix.");
  }
  if (!photometric.starts_with("MONOCHROME") && !photometric.starts_with("PALETTE")) {
    refuse("its photometric interpretation \"{}\" is not supported. Export it as MONOCHROME2.", photometric);
  }
  if (file.pixels.element == kIntegerPixels) {
    read_integer_format(data, file);
  } else {
    file.type = file.pixels.element == kFloatPixels ? PixelType::kFloat32 : PixelType::kFloat64;
    file.bits_allocated = file.bits_stored = 8 * size_of(file.type);
  }
  const bool is_video = file.meta.syntax.starts_with("1.2.840.10008.1.2.4.10");
  // Writers disagree on the order of the bytes in anything larger than a word.
  const bool is_ambiguous =
      file.meta.syntax == "1.2.840.10008.1.2.2" && (file.bits_allocated > 16 || file.bits_allocated == 1);
  if (!gdcm_knows(file.meta.syntax) || is_video || is_ambiguous || (is_read_directly(file) && is_compressed(file))) {
    refuse("its transfer syntax, {}, is not supported for these pixels. Export it uncompressed and little-endian.",
           file.meta.syntax);
  }
}

[[noreturn]] void refuse_pixelless() {
  refuse("it has no pixel data: only its header was saved, or it is truncated. Export the whole image.");
}

void silence_gdcm() {
  static std::once_flag once;
  std::call_once(once, [] {
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();
  });
}

/// The decoders of JPEG-LS and JPEG 2000 give the stored bits of a negative number, with zeros above them.
void extend_signs(std::span<std::byte> bytes, const DicomFile& file) {
  visit_type(file.type, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T> && std::is_signed_v<T> && sizeof(T) <= 4) {
      const std::int64_t range = std::int64_t{1} << file.bits_stored;
      for (T& number : std::span(reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T))) {
        if (number >= range / 2 && number < range) number = T(number - range);
      }
    }
  });
}

std::vector<std::byte> unpack_bits(std::span<const std::byte> packed, std::int64_t count) {
  std::vector<std::byte> numbers(count);
  for (std::int64_t at = 0; at < count; ++at) numbers[at] = packed[at / 8] >> at % 8 & std::byte{1};
  return numbers;
}

/// Shows GDCM only the pixels and their checked format. On its own it refuses the classes that it does not count as
/// images, such as parametric maps, and aborts on odd overlays, icons and value representations.
class PixelReader : gdcm::PixmapReader {
 public:
  bool decode(std::istream& stream, const DicomFile& file, std::span<std::byte> numbers) {
    SetStream(stream);
    // NOLINTNEXTLINE(bugprone-parent-virtual-call): this one only parses.
    if (!Reader::Read() || !keep_only_pixels(file)) return false;
    PixelData->SetTransferSyntax(GetFile().GetHeader().GetDataSetTransferSyntax());
    return ReadImage(gdcm::MediaStorage::SecondaryCaptureImageStorage) &&
           PixelData->GetBufferLength() == numbers.size() &&
           PixelData->GetBuffer(reinterpret_cast<char*>(numbers.data()));
  }

 private:
  bool keep_only_pixels(const DicomFile& file) {
    DataSet& all = GetFile().GetDataSet();
    const gdcm::Tag pixel_tag(0x7FE0, kIntegerPixels);
    if (!all.FindDataElement(pixel_tag)) return false;
    DataSet kept;
    kept.Insert(all.GetDataElement(pixel_tag));
    for (const Tag tag : {kRows, kColumns, kBitsAllocated, kBitsStored, kHighBit, kIsSigned}) {
      put_short(kept, tag, short_of(all, tag));
    }
    put_short(kept, kSamplesPerPixel, 1);
    put_value(kept, kPhotometric, "MONOCHROME2");
    put_value(kept, kPlaneCount, std::to_string(file.planes.size()));
    all = kept;
    return true;
  }
};

void read_stretch(const DicomFile& file, std::int64_t offset, std::span<std::byte> target) {
  const std::unique_ptr<std::istream> stream = open_dicom_stream(file.path, file.meta);
  if (!stream->seekg(offset).read(reinterpret_cast<char*>(target.data()), std::ssize(target))) {
    refuse_damaged("it changed while it was read");
  }
}

DicomIdentity identity_of(const DataSet& data, const std::string& sop_class) {
  DicomIdentity identity{text_of(data, kFrameOfReference),
                         text_of(data, kStudyUid),
                         text_of(data, kSeriesUid),
                         {{sop_class, text_of(data, kSopInstance)}},
                         {}};
  // The standard wants these in every object, if only empty.
  for (const Tag tag : {kPatientName, kPatientId, kBirthDate, kPatientSex, kStudyDate, kStudyTime, kStudyId,
                        kAccessionNumber, kReferringPhysician, kPositionReference})
    identity.patient_and_study[std::uint32_t(tag)] = text_of(data, tag);
  for (const Tag tag : {kCharacterSet, kPatientIdIssuer, kStudyDescription, kBodyPart, kLaterality}) {
    if (!text_of(data, tag).empty()) identity.patient_and_study[std::uint32_t(tag)] = text_of(data, tag);
  }
  // A body part that is not named may have a side, which is then unknown.
  if (text_of(data, kBodyPart).empty()) identity.patient_and_study[std::uint32_t(kLaterality)];
  return identity;
}

struct Attributes {
  DataSet data;
  std::optional<DicomPixelData> pixels;
};

Attributes read_up_to_pixels(const std::filesystem::path& path, const DicomMeta& meta) {
  silence_gdcm();
  // Every newer transfer syntax differs from the explicit one only in its pixels.
  const std::unique_ptr<std::istream> stream = open_dicom_stream(path, meta, !gdcm_knows(meta.syntax));
  const std::optional<DicomPixelData> pixels = require_whole_dicom(*stream);
  gdcm::Reader reader;
  reader.SetStream(*stream);
  const gdcm::Tag pixel_tag(0x7FE0, pixels ? pixels->element : kIntegerPixels);
  if (!reader.ReadUpToTag(pixel_tag, {pixel_tag})) refuse_damaged("it is a corrupt DICOM file");
  return {reader.GetFile().GetDataSet(), pixels};
}

}  // namespace

gdcm::DataSet read_dicom_data_set(const std::filesystem::path& path) {
  // GDCM holds a nested value once for each sequence around it that has no type of its own.
  require_host_memory(4 * std::int64_t(std::filesystem::file_size(path)), "reading " + path.string());
  return read_up_to_pixels(path, read_dicom_meta(path)).data;
}

std::optional<DicomFile> read_dicom_header(const std::filesystem::path& path) {
  DicomMeta meta = read_dicom_meta(path);
  if (kind_of(meta.sop_class) == ObjectKind::kOther) return std::nullopt;
  const auto [data, pixels] = read_up_to_pixels(path, meta);
  if (meta.sop_class.empty()) meta.sop_class = text_of(data, kSopClass);
  // A file with no class was cut short.
  const ObjectKind kind = meta.sop_class.empty() ? ObjectKind::kImage : kind_of(meta.sop_class);
  if (!pixels) {
    if (kind == ObjectKind::kOther || (kind != ObjectKind::kImage && !has(data, kRows))) return std::nullopt;
    // It could belong to any series.
    if (!has(data, kSeriesUid) && kind != ObjectKind::kUnknown) refuse_pixelless();
  }
  DicomFile file{.path = path,
                 .meta = meta,
                 .identity = identity_of(data, meta.sop_class),
                 .series_number = text_of(data, kSeriesNumber),
                 .series_description = text_of(data, kSeriesDescription),
                 .modality = text_of(data, kModality),
                 .is_localizer = text_of(data, kImageType).find("LOCALIZER") != std::string::npos,
                 .may_be_no_image = !pixels && kind == ObjectKind::kUnknown,
                 .columns = short_of(data, kColumns),
                 .rows = short_of(data, kRows),
                 .pixels = pixels.value_or(DicomPixelData{})};
  try {
    file.planes = read_dicom_planes(data);
    if (!pixels) refuse_pixelless();
    read_pixel_format(data, file);
    if (file.planes.empty()) {
      refuse("it lacks the position, orientation or pixel spacing of a slice. Give a reconstructed series.");
    }
    require_capacity(stored_bytes(file), is_compressed(file) ? pixels->end * kMaxCodecRatio : pixels->length);
  } catch (const InputError& error) {
    file.fault = error.what();
  }
  return file;
}

std::vector<std::byte> decode_dicom(const DicomFile& file) {
  std::vector<std::byte> numbers(stored_bytes(file));
  if (is_read_directly(file)) {
    read_stretch(file, file.pixels.end - file.pixels.length, numbers);
    return file.bits_allocated == 1 ? unpack_bits(numbers, file.plane_pixels() * std::ssize(file.planes)) : numbers;
  }
  // GDCM aborts on stray bytes after the pixels.
  std::string bytes(file.pixels.end, '\0');
  read_stretch(file, 0, std::as_writable_bytes(std::span(bytes)));
  std::istringstream stream(std::move(bytes));
  bool is_decoded = false;
  try {
    is_decoded = PixelReader().decode(stream, file, numbers);
  } catch (const gdcm::Exception&) {
    is_decoded = false;
  }
  if (!is_decoded) refuse_damaged("its pixel data are corrupt, or in an encoding that GDCM cannot decode");
  if (file.bits_stored < file.bits_allocated) extend_signs(numbers, file);
  return numbers;
}

}  // namespace volmatch::io
