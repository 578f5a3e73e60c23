// The list of transforms that a job applies, and the grid of its output.
#pragma once

#include "app/library/jobs/held_transform.h"
#include "core/compute/executor.h"

namespace volmatch {

/// A file, or what the client holds.
using TransformArgument = std::variant<Path, std::shared_ptr<const HeldTransform>>;

/// All is converted to one unit: that of `like`, so that the output overlays it, or else that of the first field.
class TransformInput {
 public:
  /// Reads the fields' headers, and the other files whole. `like` is an image or a field.
  TransformInput(const std::vector<TransformArgument>& transforms, std::optional<InputVolume> like,
                 const Reading& reading);

  /// Opens a volume that goes with the transforms. If no volume has set the unit yet, this one does. An array with no
  /// geometry lies where `twin` does, if it has that size.
  InputVolume open(const Input& input, const Reading& reading, const std::optional<Place>& twin,
                   io::Content content = io::Content::kImage);

  const HeldTransform& first() const { return transforms_.front(); }
  const HeldTransform& last() const { return transforms_.back(); }
  bool is_linear() const;
  LengthUnit unit() const;
  /// Nothing if no file or volume states one.
  std::optional<LengthUnit> stated_unit() const;
  bool has_output_grid() const { return like_ || first().fixed; }
  /// That of `like`, or else the one that the first transform gives. Throws UsageError if there is neither.
  Grid output_grid() const { return like_ ? like_->grid() : in_own_unit(first().field_grid()); }
  /// Likewise for an image. A registration's result gives all of its fixed voxels, whatever the step of its field.
  Grid image_grid() const { return like_ ? like_->grid() : in_own_unit(first().fixed); }
  /// The volume that the last transform leads to, if a registration found that.
  std::optional<Place> moving() const;
  /// Throws InputError if a DICOM registration leads to the frame of reference of `like`, or from that of `moving`.
  void check_direction(const InputVolume* moving = nullptr) const;
  /// All that it reads, or has read.
  const std::vector<Path>& files() const { return files_; }
  /// What `read` will take, and the field on the output grid that a formula becomes.
  std::int64_t bytes() const;
  /// Fields that lie on the GPU of `device` stay there, if they need no conversion and there is no formula. Throws
  /// InputError if a vector is not finite, as happens in fields from other tools.
  Transform read(Executor* device = nullptr) const;

 private:
  Grid in_own_unit(const std::optional<Grid>& grid) const;
  bool has_formula() const;
  Transform read(const HeldTransform::Part& part, const Path& name, Executor* device) const;

  Client client_;
  std::optional<InputVolume> like_;
  std::optional<Place> unit_giver_;
  std::vector<HeldTransform> transforms_;
  std::vector<Path> files_;
};

bool has_field_on_device(const Transform& transform);

/// Warns if the transform moves part of the grid by less than all of its fields. Those on a GPU are not looked at.
void warn_beyond_fields(const Transform& transform, const Grid& grid, const Client& client);

}  // namespace volmatch
