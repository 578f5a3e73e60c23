// What every job is told: who asks for it, where it runs, and how its files are read and written.
#pragma once

#include <filesystem>
#include <optional>

#include "core/geometry/vector.h"
#include "core/message.h"
#include "io/write_volume.h"

namespace volmatch {

/// Empty if it was not given.
using Path = std::filesystem::path;

/// How a client of the library talks to its user.
struct Client {
  using Listener = std::function<void(const Message&)>;
  static void ignore(const Message& /*message*/) {}

  std::string (*name_of)(Setting) = nullptr;
  Listener detail = ignore, note = ignore, warn = ignore;

  std::string worded(const Message& message) const { return message.worded(name_of); }
};

struct JobOptions {
  Client client{};

  /// As `parse_device` returns it.
  std::string device = "auto";
  int threads = 0;
  double max_launch_ms = 100;
  std::optional<std::int64_t> memory{};

  std::optional<Double3> spacing{};
  std::string series{};
  std::optional<int> frame{};
  std::optional<int> channel{};
  bool compress = false;
  io::ZarrVersion zarr_version = io::ZarrVersion::k04;

  io::WriteOptions writing(io::Quantity quantity = {}, io::DicomPair dicom = {}) const {
    return {compress, std::move(quantity), zarr_version, std::move(dicom)};
  }
};

}  // namespace volmatch
