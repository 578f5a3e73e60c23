// Applying, chaining, inverting and measuring transforms. Each function is the command of its name, and each summary
// is the JSON of that command's --json.
#pragma once

#include "volmatch/transform.h"

namespace volmatch::api {

struct ImageAndSummary {
  Image image;
  std::string summary;
};

struct TransformAndSummary {
  Transform transform;
  std::string summary;
};

/// A transform for each frame of a series: the folder of its batch, or the results of `register_series`.
using Motion = std::variant<std::filesystem::path, std::vector<Transform>>;

struct WarpOptions {
  Interpolation interpolation = Interpolation::kLinear;
  /// Unless given, air for a CT and otherwise 0.
  std::optional<double> background{};
  /// A file to write the result to as well.
  std::optional<std::filesystem::path> out{};
  /// For `Result::warp`. The function `warp` takes that of its CommonOptions.
  std::stop_token stop{};
  std::optional<Volume> like{};
  /// It acts after the list, which may then be empty.
  std::optional<Motion> motion{};
  /// With a Result, a series gives only the frame and the channel that were registered, unless this is set.
  bool whole_series = false;
  /// If not, the result goes only to `out`, and a series is in memory only once.
  bool returns_image = true;
};

/// The image on the fixed grid, in its own voxel type, with planar channels. An array with no geometry lies where a
/// Result's moving volume does, if it has that size.
VOLMATCH_EXPORT ImageAndSummary warp(const Volume& image, const Transforms& transforms, const WarpOptions& options = {},
                                     const CommonOptions& common = {});

/// For each fixed voxel, its place in `moving` as x, y, z, from -1 at the first voxel's centre to 1 at the last one's.
VOLMATCH_EXPORT Image sampling_grid(const Volume& moving, const Transforms& transforms,
                                    const std::optional<Volume>& like = {}, const CommonOptions& common = {});

/// From fixed to moving, or with `inverse` the other way. Beyond a field they are extrapolated.
VOLMATCH_EXPORT std::vector<Point> map_points(std::span<const Point> points, const Transforms& transforms,
                                              bool inverse = false, const CommonOptions& common = {});

struct PointFileOptions {
  std::filesystem::path out{};
  bool inverse = false;
  std::optional<std::filesystem::path> truth{};
};

/// `volmatch points`. Returns the summary.
VOLMATCH_EXPORT std::string map_point_file(const std::filesystem::path& points, const Transforms& transforms,
                                           const PointFileOptions& options, const CommonOptions& common = {});

struct DeriveOptions {
  /// The grid of the result.
  std::optional<Volume> like{};
  /// A file to write the result to as well.
  std::optional<std::filesystem::path> out{};
};

/// The result is linear if all of the list is, unless `out` names a field or, without `out`, `like` is given.
VOLMATCH_EXPORT TransformAndSummary compose(const Transforms& transforms, const DeriveOptions& options = {},
                                            const CommonOptions& common = {});

/// Likewise. Without `like`, the inverse of a Result lies on its moving grid, or on the part that a region reaches.
VOLMATCH_EXPORT TransformAndSummary invert(const AnyTransform& transform, const DeriveOptions& options = {},
                                           const CommonOptions& common = {});

enum class StrainMeasure { kGreen, kSmall, kJacobian, kEquivalent, kHencky, kPrincipal, kLogJacobian };

struct StrainOptions {
  StrainMeasure measure = StrainMeasure::kGreen;
  int window = 1;
  bool across_jumps = false;
  /// An array with no geometry lies on the field's grid, if it has that size.
  std::optional<Volume> mask{};
  std::optional<Volume> like{};
  /// A file to write the result to as well.
  std::optional<std::filesystem::path> out{};
  /// Whether the summary has the strain's mean and range. It never has for a result that stays on a GPU.
  bool with_statistics = true;
  /// If not, the result goes only to `out`.
  bool returns_image = true;
};

/// As in a file, a tensor has nine channels.
VOLMATCH_EXPORT ImageAndSummary strain(const AnyTransform& transform, const StrainOptions& options = {},
                                       const CommonOptions& common = {});

enum class Statistic { kMax, kMean };

struct CompareOptions {
  double tolerance = 0;
  Statistic by = Statistic::kMax;
  bool labels = false;
};

struct Comparison {
  /// Within the tolerance.
  bool agree = false;
  std::string summary;
};

/// An array with no geometry lies where the other volume does, if it has that size.
VOLMATCH_EXPORT Comparison compare(const Volume& first, const Volume& second, const CompareOptions& options = {},
                                   const CommonOptions& common = {});

/// `volmatch info`: how the volumes are understood or, with none, the devices and the build. Returns the summary.
VOLMATCH_EXPORT std::string describe(const std::vector<Volume>& volumes, const CommonOptions& common = {});

}  // namespace volmatch::api
