#include "io/read/dicom/attributes.h"

#include <gdcmDicts.h>
#include <gdcmGlobal.h>
#include <gdcmSequenceOfItems.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iterator>
#include <sstream>

namespace volmatch::io::dicom {
namespace {

gdcm::Tag gdcm_tag(Tag tag) { return {std::uint16_t(std::uint32_t(tag) >> 16), std::uint16_t(tag)}; }

template <class T>
std::vector<double> binary_numbers(const std::string& bytes) {
  std::vector<double> numbers;
  for (std::size_t at = 0; at + sizeof(T) <= bytes.size(); at += sizeof(T)) {
    T number;
    std::memcpy(&number, &bytes[at], sizeof(T));
    if (std::isfinite(double(number))) numbers.push_back(number);
  }
  return numbers;
}

}  // namespace

bool has(const DataSet& data, Tag tag) { return data.FindDataElement(gdcm_tag(tag)); }

std::string_view view_of(const DataSet& data, Tag tag) {
  const gdcm::ByteValue* value = has(data, tag) ? data.GetDataElement(gdcm_tag(tag)).GetByteValue() : nullptr;
  return value && value->GetPointer() ? std::string_view(value->GetPointer(), value->GetLength()) : "";
}

std::string bytes_of(const DataSet& data, Tag tag) { return std::string(view_of(data, tag)); }

std::string text_of(const DataSet& data, Tag tag) {
  std::string text = bytes_of(data, tag);
  text.resize(std::strlen(text.c_str()));
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

int short_of(const DataSet& data, Tag tag) {
  const std::vector<double> numbers = binary_numbers<std::uint16_t>(bytes_of(data, tag));
  return numbers.size() == 1 ? int(numbers[0]) : 0;
}

std::vector<double> numbers_of(const DataSet& data, Tag tag) {
  if (!has(data, tag)) return {};
  switch (tag) {
    case Tag::kLutDescriptor:
    case Tag::kLutData:
    case Tag::kSliceVector:
    case Tag::kSegmentNumber:
      return binary_numbers<std::uint16_t>(bytes_of(data, tag));
    case Tag::kTemporalIndex:
    case Tag::kGridDimensions:
      return binary_numbers<std::uint32_t>(bytes_of(data, tag));
    case Tag::kCardiacPercent:
    case Tag::kRespiratoryPercent:
      return binary_numbers<float>(bytes_of(data, tag));
    case Tag::kEffectiveEchoTime:
    case Tag::kCardiacDelay:
    case Tag::kGridResolution:
    case Tag::kRealWorldIntercept:
    case Tag::kRealWorldSlope:
      return binary_numbers<double>(bytes_of(data, tag));
    default:
      break;
  }
  std::string text = text_of(data, tag);
  std::ranges::replace(text, '\\', ' ');
  // Some writers follow their locale.
  std::ranges::replace(text, ',', '.');
  std::istringstream words(text);
  return {std::istream_iterator<double>(words), {}};
}

std::optional<double> number_of(const DataSet& data, Tag tag) {
  const std::vector<double> numbers = numbers_of(data, tag);
  return numbers.empty() ? std::nullopt : std::optional(numbers[0]);
}

std::vector<DataSet> items_of(const DataSet& data, Tag tag) {
  std::vector<DataSet> items;
  if (!has(data, tag)) return items;
  if (const auto sequence = data.GetDataElement(gdcm_tag(tag)).GetValueAsSQ()) {
    for (auto item = sequence->Begin(); item != sequence->End(); ++item) items.push_back(item->GetNestedDataSet());
  }
  return items;
}

void put_value(DataSet& data, Tag tag, std::string bytes) {
  const gdcm::VR vr = gdcm::Global::GetInstance().GetDicts().GetPublicDict().GetDictEntry(gdcm_tag(tag)).GetVR();
  bytes.append(bytes.size() % 2, vr == gdcm::VR::UI ? '\0' : ' ');
  gdcm::DataElement element(gdcm_tag(tag), 0, vr);
  element.SetByteValue(bytes.data(), std::uint32_t(bytes.size()));
  data.Replace(element);
}

void put_short(DataSet& data, Tag tag, int value) {
  const auto number = std::uint16_t(value);
  put_value(data, tag, {reinterpret_cast<const char*>(&number), sizeof(number)});
}

void put_items(DataSet& data, Tag tag, const std::vector<DataSet>& items) {
  const gdcm::SmartPointer<gdcm::SequenceOfItems> sequence = gdcm::SequenceOfItems::New();
  for (const DataSet& each : items) sequence->AddNewUndefinedLengthItem().SetNestedDataSet(each);
  gdcm::DataElement element(gdcm_tag(tag), 0, gdcm::VR::SQ);
  element.SetValue(*sequence);
  element.SetVLToUndefined();
  data.Replace(element);
}

}  // namespace volmatch::io::dicom
