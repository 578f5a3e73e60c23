// What every call can be told. A member that is named as an option of the command line has its meaning and its limits.
#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "volmatch/volumes.h"

namespace volmatch::api {

enum class Interpolation {
  kLinear,
  kCubic,
  kLabels,  ///< Keeps exactly the values of a label map or a mask.
};

/// Of OME-Zarr outputs: 0.4 or 0.5.
enum class ZarrVersion { k04, k05 };

/// How messages name an option: as `max_shift`, or as --max-shift.
enum class Wording { kKeywords, kCommandLine };

using Listener = std::function<void(const std::string&)>;
using ProgressListener = std::function<void(double)>;

struct CommonOptions {
  /// "auto", "cpu", "cuda" or "cuda:N". If an array is on a GPU, "auto" and "cuda" mean that one. Otherwise, for the
  /// functions of tools.h, "auto" is the device that a Result was found on, and else the CPU.
  std::string device = "auto";
  /// The limit holds for the whole process while the call lasts.
  std::optional<int> threads{};
  /// Such as "6G", or a number of bytes.
  std::optional<std::string> memory{};
  std::optional<double> max_launch_ms{};

  std::optional<Point> spacing{};
  std::optional<std::string> series{};
  std::optional<int> frame{}, channel{};

  /// Gets the share of the work that is done, from 0 to 1, on one thread at a time.
  ProgressListener progress{};
  /// Gets what had to be assumed about the inputs, and which device was started. A Result keeps a copy. In a batch or a
  /// series, several threads may call the listeners at once.
  Listener notes{};
  std::stop_token stop{};

  /// These two go to `notes` unless they are given. A failure is that of one pair of a batch, which goes on.
  Listener warnings{}, failures{};
  /// Gets what --verbose adds.
  Listener details{};
  /// Gets the lines that the command prints on standard output.
  Listener print{};
  Wording wording = Wording::kKeywords;

  /// For the volumes that are written.
  bool compress = false;
  ZarrVersion zarr_version = ZarrVersion::k04;
  /// Files that the caller reads itself, such as those behind its arrays. No output may replace one.
  std::vector<std::filesystem::path> other_inputs{};
  /// Files that the caller will write itself. They are checked with the call's own outputs, before any work is done.
  std::vector<std::filesystem::path> other_outputs{};

  /// Makes room for packed voxels on that CUDA device. With it, `warp` of an image on a GPU, and `strain` and
  /// `sampling_grid` of what is on a GPU, leave their result there.
  std::function<std::shared_ptr<void>(const Header&, int gpu)> allocate_on_gpu{};
};

}  // namespace volmatch::api
