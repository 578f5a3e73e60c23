// Registering and searching. Any threads may call these at once; each call has a device's executor to itself.
#pragma once

#include "volmatch/process.h"
#include "volmatch/tools.h"

namespace volmatch::api {

using Window = std::array<int, 3>;

enum class Model { kTranslation, kRigid, kAffine, kDeformable };
enum class Kernel { kAuto, kBlock, kSliding };
/// Of the fixed grid: those along which x, y and z count its voxels.
enum class Axis { kI, kJ, kK };

/// A file, or points in the fixed volume's unit.
using Points = std::variant<std::filesystem::path, std::vector<Point>>;

template <class T>
struct FixedAndMoving {
  T fixed, moving;
};

struct RegistrationOptions {
  Model model = Model::kDeformable;
  /// A matrix is in the fixed volume's unit. A field with no geometry lies where that volume does, if it has its size.
  std::optional<AnyTransform> initial{};
  std::optional<double> max_shift{};
  double smoothness = 1;
  int step = 1;
  std::optional<Window> template_{}, search{};
  /// Fixed voxels, or the text of --region. Along an axis whose size is kToTheEnd, a box takes the rest of the volume.
  std::optional<std::variant<Box, std::string>> region{};
  /// An array with no geometry lies where its volume does, if it has that size.
  std::optional<Volume> fixed_mask{}, moving_mask{};

  /// Where the field goes.
  Destination out = InMemory{};
  Destination confidence{}, uncertainty{};
  std::optional<std::filesystem::path> report{};
  /// The same as that of CommonOptions.
  bool compress = false;
  /// Whether the map is the whole fit even if the volumes did not match.
  bool force = false;

  /// Files that are made from the field at every voxel, whatever the step.
  std::optional<std::filesystem::path> warped{}, inverse{}, transform{};
  /// For `warped`.
  Interpolation interpolation = Interpolation::kLinear;
  std::optional<double> background{};

  /// The shortest wavelength to keep, in the fixed volume's unit.
  std::optional<double> resolution{};
  /// Three floats a voxel: the predicted error along x, y and z.
  Destination uncertainty_axes{};

  /// Guidance. An array with no geometry lies where its volume does, if it has that size.
  std::optional<FixedAndMoving<Points>> landmarks{};
  std::optional<FixedAndMoving<Volume>> labels{};
  std::vector<FixedAndMoving<Volume>> also{};
  std::optional<Volume> bodies{};
  std::optional<std::filesystem::path> body_table{};
  std::optional<Axis> along{};
  /// For the moving volume, in place of those of CommonOptions.
  std::optional<int> moving_frame{}, moving_channel{};
  /// Whether every channel of both volumes counts.
  bool all_channels = false;
};

inline constexpr std::int64_t kToTheEnd = INT64_MAX;

struct ResultData;

/// The map that was found: moving(x + field(x)) = fixed(x). It holds none of the inputs. Copies share their data.
class Result : public Transform {
 public:
  Result(std::shared_ptr<const TransformData> map, std::shared_ptr<const ResultData> data)
      : Transform(std::move(map)), data_(std::move(data)) {}

  /// If not, the summary gives the reason, and the map is the start unless `force` was set.
  VOLMATCH_EXPORT bool matched() const;
  /// The JSON of the command line's --json.
  VOLMATCH_EXPORT const std::string& summary() const;
  /// The summary's main figures and the verdict, each with its name, in words.
  VOLMATCH_EXPORT std::vector<std::pair<std::string, std::string>> findings() const;
  /// The findings and a picture of the displacement, as a piece of a web page.
  VOLMATCH_EXPORT std::string html() const;
  /// The pose of a deformable registration, and else the whole map.
  VOLMATCH_EXPORT Matrix linear() const;

  /// Of the field, the confidence and the uncertainty.
  VOLMATCH_EXPORT Header header() const;
  /// Three floats a voxel. One that went elsewhere is fetched whole from there, also by the functions below. They
  /// throw InputError if its file has changed.
  VOLMATCH_EXPORT Image field() const;
  /// Empty unless they were asked for InMemory.
  VOLMATCH_EXPORT std::optional<Image> confidence() const;
  VOLMATCH_EXPORT std::optional<Image> uncertainty() const;
  VOLMATCH_EXPORT std::optional<Image> uncertainty_axes() const;

  /// The text of --body-table. Empty unless bodies were given.
  VOLMATCH_EXPORT const std::string& body_table() const;

  /// These three are short for the functions of tools.h.
  VOLMATCH_EXPORT Image warp(const Volume& image, const WarpOptions& options = {}) const;
  VOLMATCH_EXPORT Image inverse(std::stop_token stop = {}) const;
  VOLMATCH_EXPORT std::vector<Point> map_points(std::span<const Point> points, bool inverse = false) const;
  /// Writes the field or, to a name that ends with .tfm, the linear part.
  VOLMATCH_EXPORT void save(const std::filesystem::path& file, bool compress = false) const;
  VOLMATCH_EXPORT void save(const std::filesystem::path& file, const CommonOptions& common) const;

  /// It leaves out the confidence and the uncertainty.
  VOLMATCH_EXPORT Snapshot snapshot() const;
  VOLMATCH_EXPORT static Result restore(const std::string& description, std::span<const Array> fields);

 private:
  std::shared_ptr<const ResultData> data_;
};

VOLMATCH_EXPORT Result register_volumes(const Volume& fixed, const Volume& moving,
                                        const RegistrationOptions& options = {}, const CommonOptions& common = {});

struct MatchOptions {
  /// 9 x 9 x 9 unless given.
  std::optional<Window> template_{}, search{};
  int step = 1;
  bool subvoxel = false;
  /// Whether to return the least cost too.
  bool cost = false;
  Kernel kernel = Kernel::kAuto;
  /// Files to write the field and the least cost to as well.
  std::optional<std::filesystem::path> out{}, cost_out{};
};

struct Matches {
  Image field;
  std::optional<Image> cost;
  std::string summary;
};

/// The exhaustive search of `volmatch match`.
VOLMATCH_EXPORT Matches match(const Volume& fixed, const Volume& moving, const MatchOptions& options = {},
                              const CommonOptions& common = {});

/// --dry-run: these make the checks of the call, and return a summary of the memory that it would take. They throw
/// DeviceError if there is not so much.
VOLMATCH_EXPORT std::string dry_run(const Volume& fixed, const Volume& moving, const RegistrationOptions& options,
                                    const CommonOptions& common = {});
VOLMATCH_EXPORT std::string dry_run(const Volume& fixed, const Volume& moving, const MatchOptions& options,
                                    const CommonOptions& common = {});

}  // namespace volmatch::api
