// The list of transforms that a job applies, and the grid of its output.
#pragma once

#include "app/library/jobs/input_volume.h"
#include "core/fields/transform.h"
#include "io/transform_file.h"

namespace volmatch {

/// All is converted to one unit: that of `like`, so that the output overlays it, or else that of the first field.
class TransformInput {
 public:
  /// Reads the fields' headers, and the other files whole. `like` is an image, a field, or empty.
  TransformInput(const std::vector<Path>& files, const Path& like, const Reading& reading);
  TransformInput(const std::vector<Path>& files, std::optional<InputVolume> like, const Reading& reading);

  /// Opens a volume that goes with the transforms. If no volume has set the unit yet, this one does.
  InputVolume open(const Path& path, const Reading& reading, io::Content content = io::Content::kImage);

  bool is_linear() const;
  LengthUnit unit() const;
  bool has_output_grid() const;
  /// That of `like`, or else the one that the first file gives. Throws UsageError if there is neither.
  Grid output_grid() const;
  /// Throws InputError if a DICOM registration leads to the frame of reference of `like`, or from that of `moving`.
  void check_direction(const InputVolume* moving = nullptr) const;
  /// What `read` will take, and the field on the output grid that a formula becomes.
  std::int64_t bytes() const;
  /// Once. Throws InputError if a vector is not finite, as happens in fields from other tools.
  Transform read();

 private:
  struct Part {
    Path file;
    /// A field that has yet to be read, or else `stored`, which may state a unit.
    std::optional<InputVolume> field{};
    io::TransformPart stored{};
    std::optional<LengthUnit> unit{};
    std::array<std::string, 2> frames_of_reference{};

    bool is_linear() const { return !field && std::holds_alternative<Affine>(stored); }
  };
  Transform read(Part& part) const;

  std::optional<InputVolume> like_, unit_giver_;
  /// What the first file gives, unless it is a field in a volume's format.
  std::optional<Grid> stated_grid_;
  std::vector<Part> parts_;
};

/// Throws InputError if a vector is not finite.
void check_finite(const Volume& field, const Path& name);

/// Warns if the transform moves part of the grid by less than all of its fields.
void warn_beyond_fields(const Transform& transform, const Grid& grid, const Client& client);

}  // namespace volmatch
