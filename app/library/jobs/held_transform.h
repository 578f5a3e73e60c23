// A transform as a client holds it or a file gives it, before it is brought to the unit of a job.
#pragma once

#include <atomic>

#include "app/library/jobs/input_volume.h"
#include "core/fields/transform.h"

namespace volmatch {

/// A field that may lie outside the library's memory, and is then fetched when it is needed.
struct HeldField {
  Grid grid;
  /// Gives it in host memory, or null if it cannot be had.
  std::function<std::shared_ptr<const Volume>()> fetch = [] { return nullptr; };
  /// The memory that `fetch` takes.
  std::int64_t fetched_bytes = 0;
  /// The file that `fetch` reads, if any.
  Path file{};
  /// The client's own memory that holds it, if any, and the GPU which that is on.
  std::shared_ptr<const Volume> lent{};
  std::optional<int> gpu{};
  /// Whether it came from an array with no geometry.
  bool is_bare = false;
  /// Whether `fetch` computes it from a matrix.
  bool is_of_matrix = false;
  /// Whether its vectors are known to be finite. That ends once a client can write to them.
  std::shared_ptr<std::atomic<bool>> is_trusted = std::make_shared<std::atomic<bool>>(false);

  /// All vectors of `field` are finite.
  static HeldField of(std::shared_ptr<const Volume> field);
  /// It is computed only when it is asked for, since hundreds of frames would each hold one.
  static HeldField of_matrix(const Affine& linear, const Grid& grid);
  /// Throws UsageError if it cannot be had.
  std::shared_ptr<const Volume> on_host() const;
};

struct HeldTransform {
  struct Part {
    std::variant<Affine, HeldField, Formula> map;
    /// Most transform files state none, and are in that of the volumes that they are used with.
    std::optional<LengthUnit> unit{};
  };

  /// What messages call it.
  Path name;
  /// In the order in which they act. There is at least one.
  std::vector<Part> parts;
  /// The fixed voxels, which a field may cover with a step.
  std::optional<Grid> fixed{};
  /// Whether `fixed` is that of a real volume, and so sets the unit of a job.
  bool sets_unit = false;
  /// The UIDs of the DICOM frames of reference from which and to which it leads. Empty if it names none.
  std::array<std::string, 2> frames_of_reference{};

  /// What a registration adds: its moving volume, whether it was of a region, and its options. Their spacing is that
  /// which the moving volume was given.
  std::optional<Place> moving{};
  bool is_of_region = false;
  std::optional<JobOptions> found_with{};

  static HeldTransform of_field(Path name, HeldField field);
  /// Reads a field's header, and any other file whole.
  static HeldTransform open(const Path& file, const Reading& reading);

  bool is_linear() const;
  /// The field that acts first, if it starts with one.
  const HeldField* first_field() const { return std::get_if<HeldField>(&parts.front().map); }
  /// That of the first field, or else `fixed`.
  std::optional<Grid> field_grid() const;
};

/// Throws InputError if a vector is not finite.
void check_finite(const Volume& field, const Path& name);

}  // namespace volmatch
