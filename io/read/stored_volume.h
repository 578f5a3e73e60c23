// What the reader of each format makes of a header.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "io/read/destination.h"
#include "io/read/refusal.h"
#include "io/read_volume.h"

namespace volmatch::io {

/// What the file says of its channels.
enum class Meaning { kUnstated, kChannels, kColour, kDisplacement };

struct StoredVolume {
  VolumeHeader header;
  Meaning meaning = Meaning::kUnstated;
  /// The axes and the unit in which three components are stored.
  Mat3<double> lps_from_vector{};
  /// Why the stated spacing cannot be used, if so. Only a given spacing then makes the file readable.
  std::string spacing_fault{};
  /// Why the three components are no displacement, if so.
  std::string field_fault{};
  /// Data files other than the named one.
  std::vector<std::filesystem::path> data_files{};
  /// Fills volumes of the header's type. With three components, float32 is allowed too.
  std::function<void(const Destinations&)> decode{};
  /// Likewise for volumes that hold just a box. Empty if the file can only be read from its start.
  using BoxDecoder = std::function<void(const Box&, const Destinations&)>;
  BoxDecoder decode_box{};

  /// Refuses a size past the limits. Until then, arithmetic on a header's numbers may overflow.
  void set_size(const std::array<std::int64_t, 3>& size, std::int64_t channels = 1, std::int64_t frames = 1);
  /// Takes the unit of each of the grid's coordinates by name. An empty name is millimetres.
  void set_units(const std::array<std::string, 3>& names);
  /// For a format whose whole is read like any box. Needs the size.
  void set_decoders(BoxDecoder decoder);
  bool may_be_field() const;
};

/// More channels than this, with no other axis beside x and y, are slices under a label that was given by default.
constexpr int kMaxRealChannels = 4;

/// For `set_size`, which refuses what is not a count.
inline std::int64_t as_count(double number) { return number >= 0 && number < 1e15 ? std::int64_t(number) : 0; }

[[noreturn]] void refuse_dimensions(int dimensions);

}  // namespace volmatch::io
