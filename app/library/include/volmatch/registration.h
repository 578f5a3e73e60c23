// Registering and searching. Any threads may call these at once; each call has a device's executor to itself.
#pragma once

#include <span>
#include <vector>

#include "volmatch/options.h"

namespace volmatch::api {

struct ResultData;

/// The map that was found: moving(x + field(x)) = fixed(x). It holds none of the inputs. Copies share their data.
class Result {
 public:
  explicit Result(std::shared_ptr<const ResultData> data) : data_(std::move(data)) {}

  /// If not, the summary gives the reason, and the map is the start unless `force` was set.
  VOLMATCH_EXPORT bool matched() const;
  /// The JSON of the command line's --json.
  VOLMATCH_EXPORT const std::string& summary() const;
  /// The pose of a deformable registration, and else the whole map.
  VOLMATCH_EXPORT Matrix linear() const;

  /// Of the field, the confidence and the uncertainty.
  VOLMATCH_EXPORT Header header() const;
  /// Three floats a voxel. One that went elsewhere is fetched whole from there, also by the functions below.
  VOLMATCH_EXPORT Image field() const;
  /// Empty unless they were asked for InMemory.
  VOLMATCH_EXPORT std::optional<Image> confidence() const;
  VOLMATCH_EXPORT std::optional<Image> uncertainty() const;

  /// The moving volume, or anything that overlays it, on the fixed grid and in its own voxel type. An array with no
  /// geometry lies where the moving volume does, if it has that size.
  VOLMATCH_EXPORT Image warp(const Volume& image, const WarpOptions& options = {}) const;
  /// The field that leads back, on the moving grid, or on the part of it that a region reaches.
  VOLMATCH_EXPORT Image inverse(std::stop_token stop = {}) const;
  /// From fixed to moving, or with `inverse` the other way. Beyond the field they are extrapolated.
  VOLMATCH_EXPORT std::vector<Point> map_points(std::span<const Point> points, bool inverse = false) const;
  /// Writes the field or, to a name that ends with .tfm, the linear part.
  VOLMATCH_EXPORT void save(const std::filesystem::path& file, bool compress = false) const;

 private:
  std::shared_ptr<const ResultData> data_;
};

VOLMATCH_EXPORT Result register_volumes(const Volume& fixed, const Volume& moving,
                                        const RegistrationOptions& options = {}, const CommonOptions& common = {});

struct Matches {
  Image field;
  std::optional<Image> cost;
  std::string summary;
};

/// The exhaustive search of `volmatch match`.
VOLMATCH_EXPORT Matches match(const Volume& fixed, const Volume& moving, const MatchOptions& options = {},
                              const CommonOptions& common = {});

/// Between calls, a device stays started and keeps its working memory. This gives back what no call is using.
VOLMATCH_EXPORT void release_memory();

VOLMATCH_EXPORT const char* version();

}  // namespace volmatch::api
