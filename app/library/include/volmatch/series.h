// Many registrations in one call: the frames of a series, or a list of pairs. They use all GPUs.
#pragma once

#include "volmatch/registration.h"

namespace volmatch::api {

/// The mean of the frames, in their mean position.
struct MeanFrame {};

struct SeriesOptions {
  /// Frame 0 unless given.
  std::optional<std::variant<int, MeanFrame>> reference{};
  bool incremental = false;
  bool chain = false;
  std::optional<int> workers{};
};

struct SeriesResult {
  /// One for each frame. Each leads from the reference to that frame.
  std::vector<Result> results;
  /// The volume that the frames were registered to.
  Image reference;
  /// A copy of the series as it was read. `warp` corrects it, with the results as its motion.
  Image series;
  std::string summary;
};

/// `volmatch batch` for a 4D volume, with the results in memory. Of the outputs in `options`, the confidence and the
/// uncertainties may be InMemory, and no other may be set. There is no region. The first frame that fails ends the
/// call.
VOLMATCH_EXPORT SeriesResult register_series(const Volume& series, const SeriesOptions& series_options = {},
                                             const RegistrationOptions& options = {}, const CommonOptions& common = {});

struct BatchOptions : SeriesOptions {
  /// What each pair's folder gets beside the field.
  bool warped = false, inverse = false, report = false, confidence = false, uncertainty = false, transform = false;
  bool uncertainty_axes = false;
  /// Whether a linear model writes its field although `transform` holds the same.
  bool field = false;
  /// "I/N".
  std::optional<std::string> shard{};
  bool dry_run = false;
  /// Gives a listener for the progress of the pair with that name. That of CommonOptions counts whole pairs.
  std::function<ProgressListener(const std::string&)> pair_progress{};
};

struct BatchResult {
  /// The pairs that failed, or that did not match and were not forced.
  int failed = 0;
  std::string summary;
};

/// `volmatch batch`. `input` is a list of pairs or a 4D volume. The masks and the guidance of `options` are files, its
/// start is a file or a matrix, and it has no region and no outputs.
VOLMATCH_EXPORT BatchResult batch(const std::filesystem::path& input, const std::filesystem::path& folder,
                                  const BatchOptions& batch_options = {}, const RegistrationOptions& options = {},
                                  const CommonOptions& common = {});

}  // namespace volmatch::api
