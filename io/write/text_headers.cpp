#include <fmt/format.h>

#include <bit>

#include "io/write/headers.h"

namespace volmatch::io {
namespace {

constexpr bool kBigEndian = std::endian::native == std::endian::big;

/// Adding zero turns -0 into 0.
std::string joined(Double3 v, char separator) {
  return fmt::format("{1}{0}{2}{0}{3}", separator, v.x + 0.0, v.y + 0.0, v.z + 0.0);
}

double step_of(const SeriesShape& shape) { return shape.frame_seconds > 0 ? shape.frame_seconds : 1; }

/// Text that only a file with several frames has.
std::string for_frames(const OutputVoxels& voxels, const std::string& text) {
  return voxels.shape().frames > 1 ? text : "";
}

}  // namespace

std::string nrrd_header(const OutputVoxels& voxels, bool deflated) {
  constexpr const char* kTypes[] = {"unsigned char", "signed char", "unsigned short",         "short",
                                    "unsigned int",  "int",         "unsigned long long int", "long long int",
                                    "float",         "double"};
  const auto& [axes, origin] = voxels.grid().physical_from_index;
  const Int3 size = voxels.grid().size;
  const auto& [frames, channels, frame_seconds] = voxels.shape();
  const auto for_channels = [is_there = channels > 1](const auto& entry) {
    return is_there ? fmt::format("{} ", entry) : "";
  };
  const auto vector = [&](Double3 v) { return fmt::format("({}{})", joined(v, ','), for_frames(voxels, ",0")); };

  std::string text = fmt::format("NRRD0004\ntype: {}\n", kTypes[int(voxels.type())]);
  text += fmt::format("dimension: {}\n", 3 + int(channels > 1) + int(frames > 1));
  text += fmt::format("sizes: {}{} {} {}{}\n", for_channels(channels), size.x, size.y, size.z,
                      for_frames(voxels, fmt::format(" {}", frames)));
  // After the sizes, or ParaView reads only the first slice of a vector volume.
  text += fmt::format("space: left-posterior-superior{}\n", for_frames(voxels, "-time"));
  text += fmt::format("space directions: {}{} {} {}{}\n", for_channels("none"), vector(axes.x), vector(axes.y),
                      vector(axes.z), for_frames(voxels, fmt::format(" (0,0,0,{})", step_of(voxels.shape()))));
  text += fmt::format("kinds: {}domain domain domain{}\n", for_channels("vector"), for_frames(voxels, " time"));
  text += fmt::format("endian: {}\nencoding: {}\n", kBigEndian ? "big" : "little", deflated ? "gzip" : "raw");
  text += fmt::format("space units: \"{0}\" \"{0}\" \"{0}\"{1}\n", voxels.grid().unit.name(),
                      for_frames(voxels, frame_seconds > 0 ? " \"s\"" : " \"frame\""));
  text += fmt::format("space origin: {}\n", vector(origin));
  if (const std::vector<std::string> names = voxels.channel_names(); !names.empty())
    text += fmt::format("components:={}\n", fmt::join(names, " "));
  // 3D Slicer knows a displacement field by this.
  if (voxels.is_displacement()) text += "intent_code:=1006\n";
  return text + '\n';
}

std::string metaimage_header(const OutputVoxels& voxels, std::optional<std::int64_t> deflated_bytes) {
  constexpr const char* kTypes[] = {"UCHAR", "CHAR",       "USHORT",    "SHORT", "UINT",
                                    "INT",   "ULONG_LONG", "LONG_LONG", "FLOAT", "DOUBLE"};
  const auto& [axes, origin] = voxels.grid().physical_from_index;
  const Int3 size = voxels.grid().size;
  const Double3 spacing = voxels.grid().spacing();
  const SeriesShape& shape = voxels.shape();
  const auto direction = [&, &axes = axes](int axis) {
    return joined(axes[axis] / spacing[axis], ' ') + for_frames(voxels, " 0");
  };

  std::string text = fmt::format("ObjectType = Image\nNDims = {}\nBinaryData = True\n", 3 + int(shape.frames > 1));
  text += fmt::format("BinaryDataByteOrderMSB = {}\n", kBigEndian ? "True" : "False");
  text += fmt::format("CompressedData = {}\n", deflated_bytes ? "True" : "False");
  if (deflated_bytes) text += fmt::format("CompressedDataSize = {:<16}\n", *deflated_bytes);
  text += fmt::format("TransformMatrix = {} {} {}{}\n", direction(0), direction(1), direction(2),
                      for_frames(voxels, " 0 0 0 1"));
  text += fmt::format("Offset = {}{}\n", joined(origin, ' '), for_frames(voxels, " 0"));
  text += fmt::format("ElementSpacing = {}{}\n", joined(spacing, ' '),
                      for_frames(voxels, fmt::format(" {}", step_of(shape))));
  text += fmt::format("DistanceUnits = {}\n", voxels.grid().unit.name());
  text += fmt::format("DimSize = {} {} {}{}\n", size.x, size.y, size.z,
                      for_frames(voxels, fmt::format(" {}", shape.frames)));
  text += fmt::format("ElementNumberOfChannels = {}\n", shape.channels);
  return text + fmt::format("ElementType = MET_{}\nElementDataFile = LOCAL\n", kTypes[int(voxels.type())]);
}

}  // namespace volmatch::io
