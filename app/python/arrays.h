// Python's arrays as the library's volumes and destinations, and its images as NumPy arrays.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <volmatch/volmatch.h>

namespace volmatch::python {

namespace nb = nanobind;

/// A value of the library's, with the array that it borrows, if any.
template <class Value>
struct Lent {
  Value value;
  nb::ndarray<nb::ro> array{};
};

/// `voxels` is a `_voxels.Voxels`, which names the axes of `array` and places it.
Lent<Volume> lend_array(const nb::ndarray<nb::ro>& array, nb::handle voxels);
/// `read` takes a tuple of slices along z, y, x, and returns a packed array of the type of `specimen`.
Lent<Volume> lend_source(nb::callable read, const Index& shape, const nb::ndarray<nb::ro>& specimen, nb::handle voxels);

Lent<Destination> lend_buffer(const nb::ndarray<>& room);
/// `sink` has the methods of `_outputs.SlicedSink`.
Lent<Destination> lend_sink(nb::object sink);

/// With the axes in their packed order, less those of one frame or one channel. It shares the voxels.
nb::object to_numpy(const Image& image);
/// The arguments of a `_voxels.Voxels`. The array is None if the image is on a GPU.
nb::tuple to_voxels(const Image& image);
/// The axes, the origin and the unit.
nb::object to_python(const Geometry& geometry);

/// `make` takes a shape and the name of a dtype, and returns an array on the GPU, which it keeps.
decltype(CommonOptions::allocate_on_gpu) allocator_of(nb::handle make);

}  // namespace volmatch::python
