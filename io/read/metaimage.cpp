// MetaImage, through ITK's MetaIO.
#include <fmt/ranges.h>
#include <metaImage.h>

#include <algorithm>
#include <cfloat>
#include <climits>
#include <fstream>
#include <iterator>
#include <map>
#include <mutex>
#include <sstream>

#include "io/file_names.h"
#include "io/read/byte_source.h"
#include "io/read/formats.h"
#include "io/read/voxel_block.h"
#include "io/table/text_file.h"
#include "io/unit_names.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxHeaderBytes = 1 << 20;

std::string text_of(std::string_view text) { return std::string(trimmed(text.substr(0, text.find('\r')))); }

using Entries = std::map<std::string, std::string>;

/// Leaves `lines` after the last entry.
Entries read_entries(std::istream& lines) {
  Entries entries;
  for (std::string line; !entries.contains("ElementDataFile") && std::getline(lines, line);) {
    const std::size_t separator = line.find_first_of("=:");
    if (separator != line.npos) entries[text_of(line.substr(0, separator))] = text_of(line.substr(separator + 1));
  }
  for (const char* key : {"NDims", "DimSize", "ElementType", "ElementDataFile"}) {
    if (entries[key].empty()) refuse_damaged(fmt::format("its MetaImage header is truncated or lacks {}", key));
  }
  return entries;
}

/// Only the entries that matter, each checked: MetaIO misreads a bad number, and long text overruns its buffers.
std::string checked_header(const Entries& entries) {
  std::string text;
  const auto pass_numbers = [&](std::initializer_list<const char*> keys, int count, double limit) {
    for (const char* key : keys) {
      if (!entries.contains(key)) continue;
      std::istringstream words(entries.at(key));
      const std::vector<double> numbers{std::istream_iterator<double>(words), {}};
      const auto is_in_range = [limit](double number) { return std::abs(number) <= limit; };
      if (!words.eof() || std::ssize(numbers) < count || !std::ranges::all_of(numbers, is_in_range)) {
        refuse("its {} is not {} valid number{}. Correct the header.", key, count, count > 1 ? "s" : "");
      }
      text += fmt::format("{} = {}\n", key, fmt::join(std::span(numbers).first(count), " "));
    }
  };
  pass_numbers({"NDims"}, 1, 9);
  const int dimensions = std::atoi(entries.at("NDims").c_str());
  if (dimensions < 3) refuse_dimensions(dimensions);
  pass_numbers({"DimSize"}, dimensions, INT_MAX);
  pass_numbers({"HeaderSize", "ElementNumberOfChannels"}, 1, INT_MAX);
  pass_numbers({"ElementSpacing", "ElementSize", "Position", "Origin", "Offset"}, dimensions, FLT_MAX);
  pass_numbers({"TransformMatrix", "Rotation", "Orientation"}, dimensions * dimensions, FLT_MAX);
  for (const char* key :
       {"BinaryData", "BinaryDataByteOrderMSB", "ElementByteOrderMSB", "CompressedData", "ElementType"}) {
    if (!entries.contains(key)) continue;
    const std::string& word = entries.at(key);
    if (word.empty() || word.size() > 40 || !std::isalnum(static_cast<unsigned char>(word[0]))) {
      refuse("its {} is invalid. Correct the header.", key);
    }
    text += fmt::format("{} = {}\n", key, word);
  }
  return text + "ElementDataFile = LOCAL\n";
}

void parse(const std::string& header, MetaImage& image) {
  // MetaIO takes only file streams, and its parser has global state.
  std::stringbuf text(header);
  std::ifstream stream;
  stream.std::ios::rdbuf(&text);
  static std::mutex library_mutex;
  const std::scoped_lock lock(library_mutex);
  if (!image.ReadStream(0, &stream, false)) refuse_damaged("its MetaImage header is invalid");
}

PixelType metaimage_type(MET_ValueEnumType type) {
  using enum PixelType;
  // In MetaIO's order, where LONG has 32 bits.
  constexpr PixelType kTypes[] = {kInt8,  kUint8,  kInt16, kUint16, kInt32,   kUint32,
                                  kInt32, kUint32, kInt64, kUint64, kFloat32, kFloat64};
  const int index = type - (type >= MET_CHAR_ARRAY ? MET_CHAR_ARRAY : MET_CHAR);
  if (index < 0 || index >= std::ssize(kTypes)) refuse("its ElementType is not a number type. Correct the header.");
  return kTypes[index];
}

int frames_of(const MetaImage& image) { return image.NDims() > 3 ? image.DimSize(3) : 1; }

/// `stream` stands after the header.
std::vector<VoxelBlock::Part> data_parts(const fs::path& path, const std::string& entry, const MetaImage& image,
                                         std::istream& stream) {
  const std::int64_t offset = std::max<std::int64_t>(image.HeaderSize(), VoxelBlock::kAtEnd);
  if (lower_case(entry) == "local") {
    if (stream.eof()) refuse_damaged("it is truncated after its header");
    return {{path, offset != 0 ? offset : std::int64_t(stream.tellg())}};
  }
  const std::int64_t frames = frames_of(image);
  const std::int64_t slices = frames * image.DimSize(2);
  std::vector<std::string> names;
  if (entry == "LIST" || entry.starts_with("LIST ")) {
    for (std::string line; std::getline(stream, line);) {
      if (!text_of(line).empty()) names.push_back(text_of(line));
    }
  } else if (entry.find('%') != entry.npos && !fs::exists(path.parent_path() / entry)) {
    std::istringstream words(entry);
    std::string pattern;
    words >> pattern;
    const std::vector<int> numbers{std::istream_iterator<int>(words), {}};
    const int first = numbers.empty() ? 1 : numbers[0];
    const int last = numbers.size() > 1 ? numbers[1] : int(first + (frames > 1 ? frames : slices) - 1);
    names = numbered_names(pattern, first, last, numbers.size() > 2 ? numbers[2] : 1);
  } else {
    names = {entry};
  }
  if (names.size() > 1 && std::ssize(names) != slices && std::ssize(names) != frames) {
    refuse("it names {} data files for {} slices. Correct the header.", names.size(), slices);
  }
  std::vector<VoxelBlock::Part> parts;
  parts.reserve(names.size());
  for (const std::string& name : names) parts.push_back({path.parent_path() / name, offset});
  return parts;
}

void read_metaimage_geometry(const MetaImage& image, Entries& entries, StoredVolume& stored) {
  Affine& physical_from_index = stored.header.grid.physical_from_index;
  for (int axis = 0; axis < 3; ++axis) {
    const double* direction = image.TransformMatrix() + std::ptrdiff_t{axis} * image.NDims();
    physical_from_index.linear[axis] = Double3{direction[0], direction[1], direction[2]} * image.ElementSpacing(axis);
    physical_from_index.offset[axis] = image.Offset(axis);
  }
  const bool has_spacing = entries.contains("ElementSpacing") || entries.contains("ElementSize");
  const std::string unit = has_spacing ? entries["DistanceUnits"] : "voxel";
  stored.set_units({unit, unit, unit});
  if (frames_of(image) > 1) stored.header.series.frame_seconds = in_seconds(image.ElementSpacing(3), "");
}

}  // namespace

StoredVolume open_metaimage(const fs::path& path) {
  std::istringstream lines(first_bytes(path, kMaxHeaderBytes));
  Entries entries = read_entries(lines);
  MetaImage image;
  parse(checked_header(entries), image);
  for (int axis = 4; axis < image.NDims(); ++axis) {
    if (image.DimSize(axis) != 1) refuse_dimensions(image.NDims());
  }
  if (!image.BinaryData()) refuse("its voxels are stored as text. Save it as a binary MetaImage.");

  StoredVolume stored{.header = {.grid = {}, .format = "MetaImage"}};
  stored.set_size({image.DimSize(0), image.DimSize(1), image.DimSize(2)}, image.ElementNumberOfChannels(),
                  frames_of(image));
  read_metaimage_geometry(image, entries, stored);
  const PixelType type = metaimage_type(image.ElementType());
  if (type == PixelType::kUint8 && image.ElementNumberOfChannels() == 3) stored.meaning = Meaning::kColour;
  VoxelBlock block;
  block.parts = data_parts(path, entries["ElementDataFile"], image, lines);
  block.deflated = image.CompressedData();
  block.type = type;
  block.swap_bytes = image.BinaryDataByteOrderMSB() != MET_SystemByteOrderMSB();
  block.interleaved = image.ElementNumberOfChannels();
  attach_block(stored, std::move(block));
  return stored;
}

}  // namespace volmatch::io
