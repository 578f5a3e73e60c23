// Raw data with a Volume Graphics header, as micro-CT scanners write it: {parts} of [sections] of "key = value" lines.
#include <algorithm>
#include <bit>
#include <iterator>
#include <map>
#include <sstream>

#include "io/file_names.h"
#include "io/read/byte_source.h"
#include "io/read/formats.h"
#include "io/read/voxel_block.h"
#include "io/table/text_file.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

/// Keys are in lower case.
using Section = std::map<std::string, std::string>;

struct VgiHeader {
  Section representation;
  std::vector<Section> files;
  Section geometry;
};

VgiHeader parse_vgi(const fs::path& path) {
  constexpr std::size_t kMaxHeaderBytes = 16 << 20;
  std::istringstream lines(first_bytes(path, kMaxHeaderBytes));
  VgiHeader header;
  Section* section = nullptr;
  std::string part;
  for (std::string whole; std::getline(lines, whole);) {
    const std::string_view line = trimmed(std::string_view(whole).substr(0, whole.find('\r')));
    const std::string lower = lower_case(line);
    if (lower.ends_with('}') && lower.find('=') == lower.npos) {
      part = lower.substr(lower.find('{') + 1);
      section = nullptr;
      if (part == "volume2}") refuse("it describes several volumes. Export one on its own.");
    } else if (line.starts_with('[')) {
      section = lower == "[representation]"                                    ? &header.representation
                : lower.starts_with("[file")                                   ? &header.files.emplace_back()
                : lower == "[geometry]" && part.starts_with("volumeprimitive") ? &header.geometry
                                                                               : nullptr;
    } else if (const std::size_t sign = line.find('='); section && sign != line.npos) {
      section->emplace(trimmed(lower.substr(0, sign)), trimmed(line.substr(sign + 1)));
    }
  }
  if (header.files.empty()) refuse("it is not a Volume Graphics header: it has no [file1].");
  // What a file leaves out is as the volume is shown. What it states may differ, as floats shown in 16 bits do.
  for (Section& file : header.files) {
    for (const char* key : {"size", "datatype", "bitsperelement"}) file.emplace(key, header.representation[key]);
  }
  return header;
}

std::vector<double> numbers_of_entry(std::string text) {
  // Some scanners follow their locale.
  std::ranges::replace(text, ',', '.');
  std::istringstream words(text);
  return {std::istream_iterator<double>(words), {}};
}

PixelType vgi_type(Section& file) {
  const std::string kind = lower_case(file["datatype"]);
  const std::string prefix = kind == "float"                                 ? "float"
                             : kind == "unsigned integer"                    ? "uint"
                             : kind == "signed integer" || kind == "integer" ? "int"
                                                                             : "?";
  for (int type = 0; type <= int(PixelType::kFloat64); ++type) {
    if (name_of(PixelType(type)) == prefix + file["bitsperelement"]) return PixelType(type);
  }
  refuse("its voxel type, \"{}\" of {} bits, is not supported. Export it with 8, 16 or 32 bits.", kind,
         file["bitsperelement"]);
}

/// The name is often a path on the scanner's computer, and outdated once both files are renamed.
fs::path data_file(const fs::path& path, const std::string& name, bool is_only) {
  const fs::path stated = path.parent_path() / name.substr(name.find_last_of("\\/") + 1);
  const fs::path namesake = fs::path(path).replace_extension(stated.extension());
  return is_only && fs::is_regular_file(namesake) ? namesake : stated;
}

}  // namespace

StoredVolume open_vgi(const fs::path& path) {
  VgiHeader vgi = parse_vgi(path);
  Section& first = vgi.files[0];
  std::vector<double> size = numbers_of_entry(first["size"]);
  if (size.size() == 2) size.push_back(1);
  if (size.size() != 3) refuse("its Size is not three numbers. Correct the header.");
  StoredVolume stored{.header = {.grid = {}, .format = "Volume Graphics"}, .data_files = {path}};
  stored.set_size({as_count(size[0]), as_count(size[1]), as_count(size[2] * double(vgi.files.size()))});

  VoxelBlock block;
  block.type = vgi_type(first);
  block.swap_bytes = std::endian::native == std::endian::big;
  for (Section& file : vgi.files) {
    if (!file["fileformat"].empty() && lower_case(file["fileformat"]) != "raw") {
      refuse("its data are {} files, not raw. Give the folder that holds them.", file["fileformat"]);
    }
    if (file["size"] != first["size"] || vgi_type(file) != block.type) {
      refuse("its data files differ in size or type. Export the volume as one file.");
    }
    block.parts.push_back(
        {data_file(path, file["name"], vgi.files.size() == 1), as_count(std::atof(file["skipheader"].c_str()))});
  }
  attach_block(stored, std::move(block));

  const std::vector<double> spacing = numbers_of_entry(vgi.geometry["resolution"]);
  if (spacing.size() == 3) {
    stored.header.grid.physical_from_index.linear = Mat3<double>::diagonal({spacing[0], spacing[1], spacing[2]});
    stored.set_units({vgi.geometry["unit"], vgi.geometry["unit"], vgi.geometry["unit"]});
  } else {
    stored.header.grid.unit = LengthUnit::voxel();
  }
  if ((first["mirror"] + vgi.representation["mirror"]).find('1') != std::string::npos) {
    stored.header.notes.emplace_back("VGSTUDIO shows it with mirrored axes. It was read in the order of its file.");
  }
  return stored;
}

}  // namespace volmatch::io
