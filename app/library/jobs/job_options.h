// What every job is told: who asks for it, where it runs, and how its files are read and written.
#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>

#include "app/library/jobs/wording.h"
#include "core/geometry/vector.h"
#include "io/write_volume.h"

namespace volmatch {

/// Empty if it was not given.
using Path = std::filesystem::path;

/// How a client of the library talks to its user.
struct Client {
  using Listener = std::function<void(const Message&)>;
  static void ignore(const Message& /*message*/) {}

  Wording wording = Wording::kKeywords;
  /// `fail` is for one pair of a batch, which goes on.
  Listener detail = ignore, note = ignore, warn = ignore, fail = ignore;
  /// For what was asked for, in whole lines.
  Listener print = ignore;

  std::string worded(const Message& message) const { return volmatch::worded(message, wording); }
  std::string option(const std::string& keyword) const { return option_name(keyword, wording); }
};

struct JobOptions {
  Client client{};
  std::stop_token stop{};

  /// As `parse_device` returns it.
  std::string device = "auto";
  /// Follows the name of the CPU, if that was chosen for "auto".
  const char* why_no_gpu = "";
  int threads = 0;
  double max_launch_ms = 100;
  std::optional<std::int64_t> memory{};

  std::optional<Double3> spacing{};
  std::string series{};
  std::optional<int> frame{};
  std::optional<int> channel{};
  bool compress = false;
  io::ZarrVersion zarr_version = io::ZarrVersion::k04;
  /// What the client reads and writes itself.
  std::vector<Path> other_inputs{}, other_outputs{};

  io::WriteOptions writing(io::Quantity quantity = {}, io::DicomPair dicom = {}) const {
    return {compress, std::move(quantity), zarr_version, std::move(dicom)};
  }
};

}  // namespace volmatch
