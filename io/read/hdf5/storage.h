// Where the values of a data set lie. For any that it cannot find, the library gives zeros and reports success.
#pragma once

#include <set>

#include "io/read/hdf5/child_process.h"
#include "io/read/hdf5/handle.h"

namespace volmatch::io {

struct Hdf5Storage {
  std::set<std::string> files;
  /// The largest chunk, of the data set or of its sources. Empty if there is none.
  ArrayIndex chunk;
  /// How many other data sets it is made of.
  std::int64_t sources = 0;
  /// Whether some of it was never written, and so has the fill value.
  bool has_gaps = false;
};

/// Follows a virtual data set to its sources, and any other to its raw files. Refuses what is missing or too short.
Hdf5Storage checked_storage(const Hdf5Handle& set, const Parent& parent);

}  // namespace volmatch::io
