#include "app/python/arrays.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <climits>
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
  SlicedSource(nb::callable read, Header header) : read_(std::move(read)), header_(std::move(header)) {}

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
    sink_.attr("write")(slices_of(box), to_numpy({copy, {.size = box.size, .channels = components_}, components_}));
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

/// Without the size and the type.
Header placement_of(nb::handle voxels) {
  Header header{.frame_seconds = nb::cast<double>(voxels.attr("frame_seconds"))};
  if (const nb::object geometry = voxels.attr("geometry"); !geometry.is_none()) {
    header.geometry = {nb::cast<std::array<Point, 3>>(geometry[0]), nb::cast<Point>(geometry[1]),
                       nb::cast<double>(geometry[2])};
  }
  const auto nifti = nb::cast<nb::bytes>(voxels.attr("nifti"));
  header.nifti.assign(nifti.c_str(), nifti.size());
  return header;
}

struct PackedShape {
  std::string axes;
  std::vector<std::size_t> sides;
};

PackedShape packed_shape_of(const Header& header) {
  PackedShape shape;
  const auto add = [&](char axis, std::int64_t side, bool is_wanted) {
    if (is_wanted) shape.axes += axis, shape.sides.push_back(side);
  };
  add('t', header.frames, header.frames > 1);
  add('c', header.channels, header.channels > 1 && header.is_planar);
  for (const int axis : {2, 1, 0}) add("xyz"[axis], header.size[axis], true);
  add('c', header.channels, header.channels > 1 && !header.is_planar);
  return shape;
}

}  // namespace

Lent<Volume> lend_array(const nb::ndarray<nb::ro>& array, nb::handle voxels) {
  const auto axes = nb::cast<std::string>(voxels.attr("axes"));
  if (axes.size() != array.ndim()) throw InputError("an array must have the axes that its shape states");
  const auto side = [&](char axis) { return axes.find(axis) == axes.npos ? 1 : array.shape_ptr()[axes.find(axis)]; };
  const auto stride = [&](char axis) {
    return axes.find(axis) == axes.npos ? 0 : array.stride(axes.find(axis)) * std::int64_t(array.itemsize());
  };
  Header header = placement_of(voxels);
  header.size = {side('x'), side('y'), side('z')};
  header.type = type_of(array);
  header.frames = int(std::min<std::int64_t>(side('t'), INT_MAX));
  header.channels = int(std::min<std::int64_t>(side('c'), INT_MAX));
  header.is_planar = header.channels > 1 && axes.back() != 'c';
  return {Array{array.data(), header, Index{stride('x'), stride('y'), stride('z')}, gpu_of(array), stride('t'),
                stride('c')},
          array};
}

Lent<Volume> lend_source(nb::callable read, const Index& shape, const nb::ndarray<nb::ro>& specimen,
                         nb::handle voxels) {
  Header header = placement_of(voxels);
  header.size = reversed(shape.data());
  header.type = type_of(specimen);
  return {std::make_shared<SlicedSource>(std::move(read), std::move(header))};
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
  const std::vector<std::size_t> sides = packed_shape_of(image.header).sides;
  return nb::ndarray<nb::numpy>(image.data.get(), sides.size(), sides.data(), owner, nullptr,
                                kTypes.at(int(image.header.type)))
      .cast();
}

nb::tuple to_voxels(const Image& image) {
  return nb::make_tuple(image.gpu ? nb::none() : to_numpy(image), packed_shape_of(image.header).axes,
                        to_python(*image.header.geometry), image.header.frame_seconds);
}

nb::object to_python(const Geometry& geometry) { return nb::make_tuple(geometry.axes, geometry.origin, geometry.unit); }

decltype(CommonOptions::allocate_on_gpu) allocator_of(nb::handle make) {
  return [make](const Header& header, int /*gpu*/) {
    constexpr std::array kNames{"uint8", "int8",   "uint16", "int16",   "uint32",
                                "int32", "uint64", "int64",  "float32", "float64"};
    const nb::gil_scoped_acquire gil;
    const auto room =
        nb::cast<nb::ndarray<>>(make(packed_shape_of(header).sides, kNames.at(int(header.type))), /*convert=*/false);
    return std::shared_ptr<void>(std::shared_ptr<void>(), room.data());
  };
}

}  // namespace volmatch::python
