// What a caller can choose. A member that is named as an option of the command line has its meaning and its limits.
#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "volmatch/volumes.h"

namespace volmatch::api {

/// A linear map of fixed points to moving points, as four rows that act on (x, y, z, 1).
using Matrix = std::array<std::array<double, 4>, 4>;
using Window = std::array<int, 3>;

enum class Model { kTranslation, kRigid, kAffine, kDeformable };
enum class Kernel { kAuto, kBlock, kSliding };
enum class Interpolation {
  kLinear,
  kCubic,
  kLabels,  ///< Keeps exactly the values of a label map or a mask.
};

/// For both `register_volumes` and `match`.
struct CommonOptions {
  /// "auto", "cpu", "cuda" or "cuda:N". If an array is on a GPU, "auto" and "cuda" mean that one.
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
  std::function<void(double)> progress{};
  /// Gets what had to be assumed about the inputs, and which device was started. A Result keeps a copy.
  std::function<void(const std::string&)> notes{};
  std::stop_token stop{};
};

struct RegistrationOptions {
  Model model = Model::kDeformable;
  /// A linear transform or a field in a file, or a matrix in the fixed volume's unit.
  std::optional<std::variant<std::filesystem::path, Matrix>> initial{};
  std::optional<double> max_shift{};
  double smoothness = 1;
  int step = 1;
  std::optional<Window> template_{}, search{};
  /// Fixed voxels, or the text of --region.
  std::optional<std::variant<Box, std::string>> region{};
  /// An array with no geometry lies where its volume does, if it has that size.
  std::optional<Volume> fixed_mask{}, moving_mask{};

  /// Where the field goes.
  Destination out = InMemory{};
  Destination confidence{}, uncertainty{};
  std::optional<std::filesystem::path> report{};
  /// For the files among these.
  bool compress = false;
  /// Whether the map is the whole fit even if the volumes did not match.
  bool force = false;
};

struct MatchOptions {
  /// 9 x 9 x 9 unless given.
  std::optional<Window> template_{}, search{};
  int step = 1;
  bool subvoxel = false;
  /// Whether to return the least cost too.
  bool cost = false;
  Kernel kernel = Kernel::kAuto;
};

struct WarpOptions {
  Interpolation interpolation = Interpolation::kLinear;
  /// Unless given, air for a CT and otherwise 0.
  std::optional<double> background{};
  /// A file to write the result to as well.
  std::optional<std::filesystem::path> out{};
  std::stop_token stop{};
};

}  // namespace volmatch::api
