// NRRD and NHDR, through ITK's NrrdIO.
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <mutex>
#include <sstream>

#include "io/conventions.h"
#include "io/file_names.h"
#include "io/read/byte_source.h"
#include "io/read/formats.h"
#include "io/read/nrrd_axes.h"
#include "io/read/voxel_block.h"
#include "io/unit_names.h"

namespace volmatch::io {
namespace {

using namespace std::string_view_literals;

/// NrrdIO keeps its error messages in one global list.
std::mutex library_mutex;

struct NrrdFile {
  std::unique_ptr<Nrrd, Nrrd* (*)(Nrrd*)> nrrd{nrrdNew(), nrrdNuke};
  std::unique_ptr<NrrdIoState, NrrdIoState* (*)(NrrdIoState*)> state{nrrdIoStateNew(), nrrdIoStateNix};
  /// Where the data start in a single data file, after any skipped lines and plain bytes.
  std::int64_t data_offset = 0;
};

/// The innermost of NrrdIO's messages, which come as lines of "[nrrd] function: text".
std::string take_library_error() {
  const std::unique_ptr<char, void (*)(void*)> lines(biffGetDone(NRRD), std::free);
  std::string_view text = lines.get();
  while (text.ends_with('\n')) text.remove_suffix(1);
  text.remove_prefix(text.rfind('\n') + 1);
  if (const std::size_t colon = text.find(": "); colon != text.npos) text.remove_prefix(colon + 2);
  return std::string(text);
}

std::vector<std::filesystem::path> data_files(const std::filesystem::path& path, const NrrdIoState& state) {
  std::vector<std::filesystem::path> files;
  for (unsigned file = 0; file < state.dataFNArr->len; ++file) files.push_back(path.parent_path() / state.dataFN[file]);
  if (state.dataFNFormat) {
    for (const std::string& name :
         numbered_names(state.dataFNFormat, state.dataFNMin, state.dataFNMax, state.dataFNStep)) {
      files.push_back(path.parent_path() / name);
    }
  }
  if (files.empty()) files.push_back(path);
  return files;
}

/// NrrdIO quotes a bad field into a buffer of fixed size, and hands a data file pattern to sprintf.
void require_safe_header(const std::filesystem::path& path) {
  constexpr std::size_t kMaxFieldBytes = 700;
  if (first_bytes(path, 4) != "NRRD") refuse("it is not an NRRD file. Give it the extension of its real format.");
  std::ifstream file(path, std::ios::binary);
  for (std::string line; std::getline(file, line) && !line.empty() && line != "\r";) {
    if (line.ends_with('\r')) line.pop_back();
    if (line.find_first_of("\r\0"sv) != line.npos) refuse_damaged("its NRRD header is corrupt");
    if (line.starts_with('#') || line.starts_with("content: ") || line.find(":=") < line.find(": ")) continue;
    if (line.size() > kMaxFieldBytes) refuse_damaged("its NRRD header is corrupt: a field is too long");
    if (!lower_case(line).starts_with("data")) continue;
    std::istringstream words(line.substr(line.find(':') + 1));
    std::string pattern;
    if (int first = 0, last = 0, step = 0;
        words >> pattern >> first >> last >> step && pattern.find('%') != line.npos) {
      numbered_names(pattern, first, last, step);
    }
  }
}

NrrdFile load(const std::filesystem::path& path, bool header_only) {
  const std::scoped_lock lock(library_mutex);
  nrrdStateVerboseIO = 0;
  NrrdFile file;
  NrrdIoState& state = *file.state;
  state.skipData = state.keepNrrdDataFileOpen = header_only;
  if (nrrdLoad(file.nrrd.get(), std::filesystem::absolute(path).c_str(), &state) != 0) {
    const std::string error = take_library_error();
    if (error.find("couldn't open") != error.npos) {
      for (const auto& data : data_files(path, state)) require_data_file(data);
    }
    refuse_damaged(fmt::format("its NRRD {} truncated or invalid ({})", header_only ? "header is" : "data are", error));
  }
  if (header_only && state.dataFile) {
    file.data_offset = ftello(state.dataFile);
    state.dataFile = airFclose(state.dataFile);
  }
  return file;
}

PixelType nrrd_type(int type) {
  constexpr int kTypes[] = {nrrdTypeUChar, nrrdTypeChar,   nrrdTypeUShort, nrrdTypeShort, nrrdTypeUInt,
                            nrrdTypeInt,   nrrdTypeULLong, nrrdTypeLLong,  nrrdTypeFloat, nrrdTypeDouble};
  const auto* found = std::ranges::find(kTypes, type);
  if (found == std::end(kTypes)) refuse("its voxels are opaque blocks. Save it with a numeric type.");
  return PixelType(found - kTypes);
}

Meaning meaning_of(const Nrrd& nrrd, int kind) {
  constexpr int kColours[] = {nrrdKind3Color,   nrrdKindRGBColor, nrrdKindHSVColor,
                              nrrdKindXYZColor, nrrdKind4Color,   nrrdKindRGBAColor};
  if (std::ranges::count(kColours, kind) > 0) return Meaning::kColour;
  return value_of_key(nrrd, "intent_code") == "1006" ? Meaning::kDisplacement : Meaning::kUnstated;
}

Double3 vector_of(const double* values) { return {values[0], values[1], values[2]}; }
std::string or_empty(const char* text) { return text ? text : ""; }

Mat3<double> lps_from(int space) {
  if (space == nrrdSpaceRightAnteriorSuperior || space == nrrdSpaceRightAnteriorSuperiorTime) return kLpsFromRas;
  const bool is_las = space == nrrdSpaceLeftAnteriorSuperior || space == nrrdSpaceLeftAnteriorSuperiorTime;
  return Mat3<double>::diagonal({1, is_las ? -1.0 : 1.0, 1});
}

void read_nrrd_geometry(const Nrrd& nrrd, const NrrdAxes& axes, StoredVolume& stored) {
  if (nrrd.spaceDim == 1 || nrrd.spaceDim == 2) refuse_dimensions(int(nrrd.spaceDim));
  Affine space_from_index;
  Mat3<double> space_from_vector;
  std::array<std::string, 3> units;
  for (int index = 0; index < 3; ++index) {
    const NrrdAxisInfo& axis = nrrd.axis[axes.spatial[index]];
    if (!has_direction(axis) && std::isnan(axis.spacing)) {
      stored.header.grid.unit = LengthUnit::voxel();
      return;
    }
    space_from_index.linear[index] =
        has_direction(axis) ? vector_of(axis.spaceDirection) : Double3::unit(index) * axis.spacing;
    if (!std::isnan(nrrd.spaceOrigin[index])) {
      space_from_index.offset[index] = nrrd.spaceOrigin[index];
    } else if (!std::isnan(axis.min)) {
      space_from_index.offset[index] = axis.min + (axis.center == nrrdCenterNode ? 0 : axis.spacing / 2);
    }
    if (!std::isnan(nrrd.measurementFrame[0][0])) space_from_vector[index] = vector_of(nrrd.measurementFrame[index]);
    units[index] = or_empty(nrrd.spaceUnits[index] ? nrrd.spaceUnits[index] : axis.units);
  }
  stored.header.grid.physical_from_index = Affine{lps_from(nrrd.space)} * space_from_index;
  stored.lps_from_vector = lps_from(nrrd.space) * space_from_vector;
  stored.set_units(units);
}

double seconds_along(const Nrrd& nrrd, const NrrdAxisInfo& axis) {
  if (nrrd.spaceDim > 3 && has_direction(axis)) return in_seconds(axis.spaceDirection[3], or_empty(nrrd.spaceUnits[3]));
  return in_seconds(axis.spacing, or_empty(axis.units));
}

/// Text, and layouts whose data offset is known only to NrrdIO: it decodes these into its own memory.
void attach_library_decoder(StoredVolume& stored, const std::filesystem::path& path, const VoxelBlock& block) {
  std::int64_t capacity = 0;
  for (const auto& part : block.parts) {
    capacity += std::int64_t(std::filesystem::file_size(part.file)) * (block.deflated ? kMaxDeflateRatio : 1);
    stored.data_files.push_back(part.file);
  }
  require_capacity(stored.header.grid.voxels() * stored.header.series.volumes(), capacity);
  stored.header.type = block.type;
  stored.decode = [path, block, header = stored.header](const Destinations& destinations) {
    const NrrdFile file = load(path, false);
    const std::span data(static_cast<const std::byte*>(file.nrrd->data),
                         nrrdElementNumber(file.nrrd.get()) * nrrdElementSize(file.nrrd.get()));
    if (std::ssize(data) != header.bytes()) refuse_damaged("it changed while it was read");
    const std::int64_t runs = header.series.volumes() / block.interleaved;
    const std::int64_t run_bytes = header.bytes() / runs;
    for (std::int64_t run = 0; run < runs; ++run) {
      block.deliver(data.subspan(run * run_bytes, run_bytes), run, 0, header.series, destinations);
    }
  };
}

}  // namespace

StoredVolume open_nrrd(const std::filesystem::path& path) {
  require_safe_header(path);
  const NrrdFile file = load(path, true);
  const Nrrd& nrrd = *file.nrrd;
  const NrrdIoState& state = *file.state;
  if (state.encoding == nrrdEncodingBzip2) {
    refuse("bzip2 NRRD is not supported. Convert it: teem-unu save -f nrrd -e gzip -i IN.nrrd -o OUT.nrrd");
  }
  const NrrdAxes axes = classify_axes(nrrd);
  const auto size = [&](std::optional<unsigned> axis) { return axis ? std::int64_t(nrrd.axis[*axis].size) : 1; };

  StoredVolume stored{.header = {.grid = {}, .format = "NRRD"}};
  stored.set_size({size(axes.spatial[0]), size(axes.spatial[1]), size(axes.spatial[2])}, size(axes.channels),
                  size(axes.frames));
  read_nrrd_geometry(nrrd, axes, stored);
  if (axes.channels) stored.meaning = meaning_of(nrrd, nrrd.axis[*axes.channels].kind);
  if (axes.frames) stored.header.series.frame_seconds = seconds_along(nrrd, nrrd.axis[*axes.frames]);
  if (lower_case(value_of_key(nrrd, "displacement field type")) == "modeling") {
    stored.field_fault =
        "it is a 3D Slicer field of the modeling type, which leads from the moving volume to the fixed one.\n"
        "Remove its \"displacement field type\" line, and then invert it.";
  }

  VoxelBlock block{.deflated = state.encoding == nrrdEncodingGzip,
                   .type = nrrd_type(nrrd.type),
                   .swap_bytes = state.endian != airEndianUnknown && state.endian != airMyEndian(),
                   .frames_vary_first = axes.frames < axes.channels};
  for (const std::optional<unsigned> axis : {axes.channels, axes.frames}) {
    if (axis < axes.spatial.front()) block.interleaved *= int(size(axis));
  }
  for (const auto& data : data_files(path, state)) block.parts.push_back({data, file.data_offset});
  const bool is_binary = block.deflated || state.encoding == nrrdEncodingRaw;
  const bool offsets_are_known =
      block.parts.size() == 1 ? !(block.deflated && state.byteSkip < 0) : state.lineSkip == 0 && state.byteSkip == 0;
  if (is_binary && offsets_are_known) {
    block.inflated_offset = block.deflated ? state.byteSkip : 0;
    attach_block(stored, std::move(block));
  } else {
    attach_library_decoder(stored, path, block);
  }
  return stored;
}

}  // namespace volmatch::io
