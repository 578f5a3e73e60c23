// What ImageJ, SCIFIO, OME and tifffile say about a stack in the first page's description.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "io/read/tiff/file.h"
#include "io/read/value_map.h"

namespace volmatch::io {

struct TiffDescription {
  struct Axis {
    /// 'Z' for slices, 'C' for channels, 'T' for frames, and anything else if it is not known.
    char kind;
    double size;
  };

  /// Pages that follow each other in a file and along the axes.
  struct Run {
    /// Empty for the file that has the description.
    std::string file;
    double first_page = 0;
    double first_plane = 0;
    /// Nothing for all.
    std::optional<double> count{};
  };

  /// Who wrote it, if known.
  std::string dialect{};
  /// Along which the planes run, the fastest first. With none, each page is a slice.
  std::vector<Axis> axes{};
  /// With none, the pages are the planes.
  std::vector<Run> runs{};
  /// The file that holds the description, if the TIFF only names it.
  std::filesystem::path companion{};
  /// Whether the first page may stand for all, with the others' pixels straight after its own.
  bool may_be_one_block = false;
  /// Whether it has one axis of slices, and more slices may have been appended without a change to it.
  bool may_be_first_stack = false;

  std::optional<Double3> spacing{};
  bool slice_spacing_is_stated = false;
  std::array<std::string, 3> units{};
  double frame_seconds = 0;
  ValueMap values{};
  std::string note{};

  double planes() const;
  double size_along(char kind) const;
};

/// `tags` are those of `file`.
TiffDescription parse_tiff_description(const TiffTags& tags, const std::filesystem::path& file);

TiffDescription parse_imagej(const TiffTags& tags);
TiffDescription parse_ome(const std::string& xml, const std::filesystem::path& file);

}  // namespace volmatch::io
