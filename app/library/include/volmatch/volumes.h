// How voxels get into the library and out of it. Triples are x, y, z. In packed voxels, x runs fastest, then y, z and
// the frame.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "volmatch/export.h"

namespace volmatch::api {

using Index = std::array<std::int64_t, 3>;
/// In LPS coordinates, as in ITK and DICOM.
using Point = std::array<double, 3>;

struct Box {
  Index first{}, size{};
};

enum class PixelType { kUint8, kInt8, kUint16, kInt16, kUint32, kInt32, kUint64, kInt64, kFloat32, kFloat64 };

/// Where the voxels lie in space.
struct Geometry {
  /// One step along x, y and z.
  std::array<Point, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  /// The centre of the first voxel.
  Point origin{};
  /// The unit of these lengths, in millimetres. 0 means voxels.
  double unit = 1;
};

struct Header {
  Index size{};
  PixelType type = PixelType::kFloat32;
  /// With none, it is like a file that gives no spacing.
  std::optional<Geometry> geometry{};
  int frames = 1;
  /// The three components of a field count as channels.
  int channels = 1;
  /// Whether each channel of a frame is packed as a volume of its own. If not, a voxel's channels lie together, and
  /// three channels of floats are taken for a field.
  bool is_planar = false;
  /// From one frame to the next, or 0 if that is not known.
  double frame_seconds = 0;
  /// The 348 bytes of a NIfTI-1 header, in this machine's byte order. If given, it replaces `geometry` and
  /// `frame_seconds`, and means what it would in a file.
  std::string nifti{};
};

/// Voxels that the caller lends until the call returns.
struct Array {
  const void* data = nullptr;
  Header header{};
  /// In bytes, and of either sign. With none, the voxels are packed.
  std::optional<Index> strides{};
  /// The CUDA device that `data` is on, if it is not in host memory.
  std::optional<int> gpu{};
  /// In bytes. They count only with `strides`.
  std::int64_t frame_stride = 0, channel_stride = 0;
};

/// One channel of one frame, whose voxels are fetched as they are needed.
class VOLMATCH_EXPORT Source {
 public:
  virtual ~Source() = default;

  virtual Header header() const = 0;
  /// Packs the box into `voxels`. Several threads may call this at once.
  virtual void read(const Box& box, void* voxels) const = 0;
};

using Volume = std::variant<std::filesystem::path, Array, std::shared_ptr<const Source>>;

/// Packed voxels. Copies share them.
struct Image {
  std::shared_ptr<void> data;
  Header header;
  /// The values that lie together in each voxel.
  int components = 1;
  /// The CUDA device that `data` is on. It is in host memory unless `CommonOptions::allocate_on_gpu` was given.
  std::optional<int> gpu{};

  Array as_array() const { return {.data = data.get(), .header = header, .gpu = gpu}; }
};

/// Takes a result as its parts are finished.
class VOLMATCH_EXPORT Sink {
 public:
  virtual ~Sink() = default;

  /// Is called once, before any work is done.
  virtual void open(const Header& header, int components) = 0;
  /// Gets the packed values of a box, on one thread at a time. A place may be written again.
  virtual void write(const Box& box, const float* values) = 0;
  /// The other way, for applying a field that went here. Returns whether the sink can.
  virtual bool read(const Box& /*box*/, float* /*values*/) const { return false; }
};

/// Room for a packed result, which the caller lends for as long as it uses the Result.
struct Buffer {
  float* data = nullptr;
  Index size{};
  int components = 3;
  /// The CUDA device that `data` is on, if it is not in host memory.
  std::optional<int> gpu{};
};

struct Nowhere {};
/// The Result holds it.
struct InMemory {};

using Destination = std::variant<Nowhere, InMemory, std::filesystem::path, Buffer, std::shared_ptr<Sink>>;

}  // namespace volmatch::api
