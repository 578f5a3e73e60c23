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

}  // namespace

std::string nrrd_header(const Volume& volume, bool deflated) {
  constexpr const char* kTypes[] = {"unsigned char", "signed char", "unsigned short",         "short",
                                    "unsigned int",  "int",         "unsigned long long int", "long long int",
                                    "float",         "double"};
  const auto& [axes, origin] = volume.grid.physical_from_index;
  const Int3 size = volume.grid.size;
  const bool is_scalar = volume.components == 1;
  const auto component_axis = [&](const auto& entry) { return is_scalar ? "" : fmt::format("{} ", entry); };

  std::string text = fmt::format("NRRD0004\ntype: {}\n", kTypes[int(volume.type)]);
  text += fmt::format("dimension: {}\n", is_scalar ? 3 : 4);
  text += fmt::format("sizes: {}{} {} {}\n", component_axis(volume.components), size.x, size.y, size.z);
  // After the sizes, or ParaView reads only the first slice of a vector volume.
  text += "space: left-posterior-superior\n";
  text += fmt::format("space directions: {}({}) ({}) ({})\n", component_axis("none"), joined(axes.x, ','),
                      joined(axes.y, ','), joined(axes.z, ','));
  text += fmt::format("kinds: {}domain domain domain\n", component_axis("vector"));
  text += fmt::format("endian: {}\nencoding: {}\n", kBigEndian ? "big" : "little", deflated ? "gzip" : "raw");
  text += fmt::format("space units: \"{0}\" \"{0}\" \"{0}\"\n", volume.grid.unit.name());
  text += fmt::format("space origin: ({})\n", joined(origin, ','));
  if (volume.components == 6) text += "components:=xx xy xz yy yz zz\n";
  // 3D Slicer knows a displacement field by this.
  if (volume.components == 3) text += "intent_code:=1006\n";
  return text + '\n';
}

std::string metaimage_header(const Volume& volume, std::optional<std::int64_t> deflated_bytes) {
  constexpr const char* kTypes[] = {"UCHAR", "CHAR",       "USHORT",    "SHORT", "UINT",
                                    "INT",   "ULONG_LONG", "LONG_LONG", "FLOAT", "DOUBLE"};
  const auto& [axes, origin] = volume.grid.physical_from_index;
  const Int3 size = volume.grid.size;
  const Double3 spacing = volume.grid.spacing();

  std::string text = "ObjectType = Image\nNDims = 3\nBinaryData = True\n";
  text += fmt::format("BinaryDataByteOrderMSB = {}\n", kBigEndian ? "True" : "False");
  text += fmt::format("CompressedData = {}\n", deflated_bytes ? "True" : "False");
  if (deflated_bytes) text += fmt::format("CompressedDataSize = {:<16}\n", *deflated_bytes);
  text += fmt::format("TransformMatrix = {} {} {}\n", joined(axes.x / spacing.x, ' '), joined(axes.y / spacing.y, ' '),
                      joined(axes.z / spacing.z, ' '));
  text += fmt::format("Offset = {}\nElementSpacing = {}\n", joined(origin, ' '), joined(spacing, ' '));
  text += fmt::format("DistanceUnits = {}\n", volume.grid.unit.name());
  text += fmt::format("DimSize = {} {} {}\n", size.x, size.y, size.z);
  text += fmt::format("ElementNumberOfChannels = {}\n", volume.components);
  return text + fmt::format("ElementType = MET_{}\nElementDataFile = LOCAL\n", kTypes[int(volume.type)]);
}

}  // namespace volmatch::io
