// MetaImage, through ITK's MetaIO.
#include <metaImage.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <map>
#include <mutex>
#include <sstream>

#include "io/file_names.h"
#include "io/read/byte_source.h"
#include "io/read/voxel_block.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxHeaderBytes = 1 << 20;
/// The shortest of the buffers into which MetaIO copies text unchecked.
constexpr std::size_t kMaxTextBytes = 254;

std::string trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r");
  return first == text.npos ? "" : std::string(text.substr(first, text.find_last_not_of(" \t\r") + 1 - first));
}

using Entries = std::map<std::string, std::string>;

/// The header's entries as text, for those that MetaIO does not hand on. Refuses what would make it print or crash.
Entries checked_entries(const fs::path& path) {
  Entries entries;
  std::istringstream lines(first_bytes(path, kMaxHeaderBytes));
  for (std::string line; !entries.contains("ElementDataFile") && std::getline(lines, line);) {
    const std::size_t separator = line.find_first_of("=:");
    if (separator != line.npos) entries[trimmed(line.substr(0, separator))] = trimmed(line.substr(separator + 1));
  }
  for (const char* key : {"NDims", "DimSize", "ElementType", "ElementDataFile"}) {
    if (entries[key].empty()) refuse_damaged(fmt::format("its MetaImage header is truncated or lacks {}", key));
  }
  const std::string& dimensions = entries["NDims"];
  if (dimensions.size() != 1 || dimensions < "1" || dimensions > "9") refuse_damaged("its NDims is invalid");
  for (const char* key : {"Comment", "Name", "ObjectType", "ObjectSubType", "AcquisitionDate"}) {
    if (entries[key].size() > kMaxTextBytes) refuse("its {} is over {} bytes long. Shorten it.", key, kMaxTextBytes);
  }
  return entries;
}

PixelType pixel_type(MET_ValueEnumType type) {
  using enum PixelType;
  // In MetaIO's order, where LONG has 32 bits.
  constexpr PixelType kTypes[] = {kInt8,  kUint8,  kInt16, kUint16, kInt32,   kUint32,
                                  kInt32, kUint32, kInt64, kUint64, kFloat32, kFloat64};
  const int index = type - (type >= MET_CHAR_ARRAY ? MET_CHAR_ARRAY : MET_CHAR);
  if (index < 0 || index >= std::ssize(kTypes)) refuse("its ElementType is not a number type. Correct the header.");
  return kTypes[index];
}

/// `stream` stands after the header.
std::vector<VoxelBlock::Part> data_parts(const fs::path& path, const MetaImage& image, std::istream& stream) {
  const std::string entry = image.ElementDataFileName();
  const std::int64_t offset = std::max<std::int64_t>(image.HeaderSize(), VoxelBlock::kAtEnd);
  if (lower_case(entry) == "local") return {{path, offset != 0 ? offset : std::int64_t(stream.tellg())}};
  std::vector<std::string> names;
  if (entry == "LIST" || entry.starts_with("LIST ")) {
    for (std::string line; std::getline(stream, line);) {
      if (!trimmed(line).empty()) names.push_back(trimmed(line));
    }
  } else if (entry.find('%') != entry.npos && !fs::exists(path.parent_path() / entry)) {
    std::istringstream words(entry);
    std::string pattern;
    words >> pattern;
    const std::vector<int> numbers{std::istream_iterator<int>(words), {}};
    const int first = numbers.empty() ? 1 : numbers[0];
    const int last = numbers.size() > 1 ? numbers[1] : int(std::int64_t{first} + image.DimSize(2) - 1);
    names = numbered_names(pattern, first, last, numbers.size() > 2 ? numbers[2] : 1);
  } else {
    names = {entry};
  }
  if (names.size() > 1 && std::ssize(names) != image.DimSize(2)) {
    refuse("it names {} data files for {} slices. Correct the header.", names.size(), image.DimSize(2));
  }
  std::vector<VoxelBlock::Part> parts;
  parts.reserve(names.size());
  for (const std::string& name : names) parts.push_back({path.parent_path() / name, offset});
  return parts;
}

void read_geometry(const MetaImage& image, Entries& entries, StoredVolume& stored) {
  Affine& physical_from_index = stored.header.grid.physical_from_index;
  for (int axis = 0; axis < 3; ++axis) {
    const double* direction = image.TransformMatrix() + std::ptrdiff_t{axis} * image.NDims();
    physical_from_index.linear[axis] = Double3{direction[0], direction[1], direction[2]} * image.ElementSpacing(axis);
    physical_from_index.offset[axis] = image.Offset(axis);
  }
  const bool has_spacing = entries.contains("ElementSpacing") || entries.contains("ElementSize");
  const std::string unit = has_spacing ? entries["DistanceUnits"] : "voxel";
  stored.set_units({unit, unit, unit});
}

}  // namespace

StoredVolume open_metaimage(const fs::path& path) {
  Entries entries = checked_entries(path);
  // MetaIO's parser has a global separator character.
  static std::mutex library_mutex;
  const std::scoped_lock lock(library_mutex);
  std::ifstream stream(path, std::ios::binary);
  MetaImage image;
  if (!image.ReadStream(0, &stream, false)) refuse_damaged("its MetaImage header is invalid");
  if (image.NDims() < 3) refuse_dimensions(image.NDims());
  for (int axis = 3; axis < image.NDims(); ++axis) {
    if (image.DimSize(axis) != 1) refuse_dimensions(image.NDims());
  }
  if (!image.BinaryData()) refuse("its voxels are stored as text. Save it as a binary MetaImage.");

  StoredVolume stored{.header = {.grid = {}, .format = "MetaImage"}};
  stored.set_size({image.DimSize(0), image.DimSize(1), image.DimSize(2)}, image.ElementNumberOfChannels());
  read_geometry(image, entries, stored);
  const PixelType type = pixel_type(image.ElementType());
  if (type == PixelType::kUint8 && stored.header.components == 3) stored.meaning = Meaning::kColour;
  if (stream.tellg() < 0 && lower_case(image.ElementDataFileName()) == "local") {
    refuse_damaged("it is truncated after its header");
  }
  attach_block(stored, {.parts = data_parts(path, image, stream),
                        .deflated = image.CompressedData(),
                        .type = type,
                        .swap_bytes = image.BinaryDataByteOrderMSB() != MET_SystemByteOrderMSB()});
  return stored;
}

}  // namespace volmatch::io
