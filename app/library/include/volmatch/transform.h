// A map of fixed points to moving points. The functions of tools.h apply, chain, invert and measure it.
#pragma once

#include <span>

#include "volmatch/options.h"

namespace volmatch::api {

/// A linear map of fixed points to moving points, as four rows that act on (x, y, z, 1).
using Matrix = std::array<std::array<double, 4>, 4>;

/// All that a transform or a result holds, for another process with the same version of the library.
struct Snapshot {
  std::string description;
  std::vector<Image> fields;
};

struct TransformData;

/// Linear, a displacement field, a B-spline, or a chain of these. Copies share their data.
class Transform {
 public:
  explicit Transform(std::shared_ptr<const TransformData> data) : transform_(std::move(data)) {}

  /// Reads any transform file whole, so the file may change afterwards.
  VOLMATCH_EXPORT static Transform load(const std::filesystem::path& file, const CommonOptions& common = {});
  /// It has the unit of the volumes that it is used with.
  VOLMATCH_EXPORT static Transform of_matrix(const Matrix& matrix);
  /// From three channels of displacements in LPS. They are copied, unless they are packed float32 on a GPU: those are
  /// lent for as long as the transform is used.
  VOLMATCH_EXPORT static Transform of_field(const Array& field, const CommonOptions& common = {});

  /// Nothing unless the whole transform is linear.
  VOLMATCH_EXPORT std::optional<Matrix> matrix() const;
  /// Of `field`. Nothing for a matrix or a B-spline whose file gives no grid.
  VOLMATCH_EXPORT std::optional<Header> field_header() const;
  /// The size of the moving volume if a registration found it, and else that of the fixed grid if there is one.
  VOLMATCH_EXPORT std::optional<Index> likely_moving_size() const;
  /// Three floats a voxel, in host memory.
  VOLMATCH_EXPORT Image field(const CommonOptions& common = {}) const;
  /// Writes the field or, to a name that ends with .tfm, the matrix.
  VOLMATCH_EXPORT void save(const std::filesystem::path& file, const CommonOptions& common = {}) const;

  /// Throws InputError for a B-spline.
  VOLMATCH_EXPORT Snapshot snapshot() const;
  VOLMATCH_EXPORT static Transform restore(const std::string& description, std::span<const Array> fields);

  const std::shared_ptr<const TransformData>& transform_data() const { return transform_; }

 private:
  std::shared_ptr<const TransformData> transform_;
};

/// A file is read only when it is needed, and after all headers have been checked.
using AnyTransform = std::variant<std::filesystem::path, Matrix, Transform>;
/// They act on a fixed point from first to last.
using Transforms = std::vector<AnyTransform>;

}  // namespace volmatch::api
