#include "app/python/arrays.h"

#include <algorithm>
#include <cstring>

namespace volmatch::python {
namespace {

/// In the order of PixelType.
const std::array kTypes{nb::dtype<std::uint8_t>(),  nb::dtype<std::int8_t>(),   nb::dtype<std::uint16_t>(),
                        nb::dtype<std::int16_t>(),  nb::dtype<std::uint32_t>(), nb::dtype<std::int32_t>(),
                        nb::dtype<std::uint64_t>(), nb::dtype<std::int64_t>(),  nb::dtype<float>(),
                        nb::dtype<double>()};

PixelType type_of(const nb::ndarray<nb::ro>& array) {
  if (array.dtype() == nb::dtype<bool>()) return PixelType::kUint8;
  const auto* found = std::ranges::find(kTypes, array.dtype());
  if (found == kTypes.end()) throw InputError("an array on a GPU must hold integers, float32 or float64");
  return PixelType(found - kTypes.begin());
}

std::optional<int> gpu_of(const nb::ndarray<nb::ro>& array) {
  const int kind = array.device_type();
  if (kind == nb::device::cuda::value || kind == nb::device::cuda_managed::value) return array.device_id();
  if (kind == nb::device::cpu::value || kind == nb::device::cuda_host::value) return std::nullopt;
  throw InputError("an array must be in host memory or on an NVIDIA GPU");
}

/// From z, y, x to x, y, z.
Index reversed(const std::int64_t* triple) { return {triple[2], triple[1], triple[0]}; }

std::int64_t voxels_in(const Index& size) { return size[0] * size[1] * size[2]; }

nb::tuple slices_of(const Box& box) {
  const auto along = [&](int axis) { return nb::slice(box.first[axis], box.first[axis] + box.size[axis]); };
  return nb::make_tuple(along(2), along(1), along(0));
}

void copy_from(const nb::object& packed, void* to, std::size_t bytes) {
  const auto array = nb::cast<nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>>(packed);
  if (array.nbytes() != bytes) throw InputError("a slice of an array does not have the size that was asked for");
  std::memcpy(to, array.data(), bytes);
}

class SlicedSource final : public Source {
 public:
  SlicedSource(nb::callable read, const Header& header) : read_(std::move(read)), header_(header) {}

  Header header() const override { return header_; }
  void read(const Box& box, void* voxels) const override {
    const nb::gil_scoped_acquire gil;
    copy_from(read_(slices_of(box)), voxels, voxels_in(box.size) * kTypes.at(int(header_.type)).bits / 8);
  }

 private:
  nb::callable read_;
  Header header_;
};

class SlicedSink final : public Sink {
 public:
  explicit SlicedSink(nb::object sink) : sink_(std::move(sink)) {}

  void open(const Header& header, int components) override {
    components_ = components;
    const nb::gil_scoped_acquire gil;
    sink_.attr("open")(nb::make_tuple(header.size[2], header.size[1], header.size[0]), components);
  }
  void write(const Box& box, const float* values) override {
    // A copy, since Python may keep what it is given.
    const std::int64_t floats = voxels_in(box.size) * components_;
    const auto copy = std::make_shared_for_overwrite<float[]>(floats);
    std::copy_n(values, floats, copy.get());
    const nb::gil_scoped_acquire gil;
    sink_.attr("write")(slices_of(box), to_numpy({copy, {box.size, PixelType::kFloat32}, components_}));
  }
  bool read(const Box& box, float* values) const override {
    const nb::gil_scoped_acquire gil;
    const nb::object packed = sink_.attr("read")(slices_of(box));
    if (!packed.is_none()) copy_from(packed, values, voxels_in(box.size) * components_ * sizeof(float));
    return !packed.is_none();
  }

 private:
  nb::object sink_;
  int components_ = 0;
};

}  // namespace

Lent<Volume> lend_array(const nb::ndarray<nb::ro>& voxels, const std::optional<Geometry>& geometry) {
  if (voxels.ndim() != 3) throw InputError("a volume must have three axes");
  Index strides = reversed(voxels.stride_ptr());
  for (std::int64_t& stride : strides) stride *= std::int64_t(voxels.itemsize());
  return {Array{voxels.data(), {reversed(voxels.shape_ptr()), type_of(voxels), geometry}, strides, gpu_of(voxels)},
          voxels};
}

Lent<Volume> lend_source(nb::callable read, const Index& shape, const nb::ndarray<nb::ro>& specimen,
                         const std::optional<Geometry>& geometry) {
  return {std::make_shared<SlicedSource>(std::move(read), Header{reversed(shape.data()), type_of(specimen), geometry})};
}

Lent<Destination> lend_buffer(const nb::ndarray<>& room) {
  bool is_packed = room.ndim() == 3 || room.ndim() == 4;
  for (std::int64_t axis = std::int64_t(room.ndim()) - 1, stride = 1; is_packed && axis >= 0; --axis) {
    is_packed = room.shape(axis) == 1 || room.stride(axis) == stride;
    stride *= std::int64_t(room.shape(axis));
  }
  if (!is_packed || room.dtype() != nb::dtype<float>())
    throw InputError("a tensor for an output must be contiguous float32, and [z, y, x] or [z, y, x, 3]");
  const nb::ndarray<nb::ro> kept(room);
  const int components = room.ndim() == 4 ? int(room.shape(3)) : 1;
  return {Buffer{static_cast<float*>(room.data()), reversed(room.shape_ptr()), components, gpu_of(kept)}, kept};
}

Lent<Destination> lend_sink(nb::object sink) { return {std::make_shared<SlicedSink>(std::move(sink))}; }

nb::object to_numpy(const Image& image) {
  using Owner = std::shared_ptr<void>;
  const nb::capsule owner(new Owner(image.data), [](void* kept) noexcept { delete static_cast<Owner*>(kept); });
  const auto [x, y, z] = image.header.size;
  const std::array shape{std::size_t(z), std::size_t(y), std::size_t(x), std::size_t(image.components)};
  return nb::ndarray<nb::numpy>(image.data.get(), image.components > 1 ? 4 : 3, shape.data(), owner, nullptr,
                                kTypes.at(int(image.header.type)))
      .cast();
}

}  // namespace volmatch::python
