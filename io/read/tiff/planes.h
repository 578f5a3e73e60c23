// Which page of which TIFF file is which slice, frame and channel.
#pragma once

#include "io/read/stored_volume.h"
#include "io/read/tiff/description.h"

namespace volmatch::io {

struct PlanePlace {
  std::int64_t slice = 0;
  int frame = 0;
  int channel = 0;
};

/// Leaves the axes Z, C and T at most once each, with whole sizes. The only axis of a stack is Z, whatever its label.
void settle_axes(TiffDescription& description, std::vector<Message>& notes);

/// Needs settled axes.
PlanePlace place_of(std::int64_t plane, const TiffDescription& description);

struct TiffPlanes {
  struct Plane {
    TiffPage page;
    std::int64_t index;
  };

  std::filesystem::path file;
  std::vector<Plane> planes{};
  ValueMap values{};
};

/// Each plane of the description exactly once. `pages` are those of `path`; other files of an OME set are opened.
std::vector<TiffPlanes> find_planes(const std::filesystem::path& path, const std::vector<TiffPage>& pages,
                                    const TiffDescription& description);

/// Whether the description names other files, and some are beside `path`. If none is, the set has been renamed.
bool names_files_beside(const std::filesystem::path& path, const TiffDescription& description);

}  // namespace volmatch::io
