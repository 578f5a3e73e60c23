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

/// `voxels` is indexed [z, y, x].
Lent<Volume> lend_array(const nb::ndarray<nb::ro>& voxels, const std::optional<Geometry>& geometry);
/// `read` takes a tuple of slices, and returns a packed array of the type of `specimen`.
Lent<Volume> lend_source(nb::callable read, const Index& shape, const nb::ndarray<nb::ro>& specimen,
                         const std::optional<Geometry>& geometry);

Lent<Destination> lend_buffer(const nb::ndarray<>& room);
/// `sink` has the methods of `_outputs.SlicedSink`.
Lent<Destination> lend_sink(nb::object sink);

/// [z, y, x], or [z, y, x, component]. It shares the voxels.
nb::object to_numpy(const Image& image);

}  // namespace volmatch::python
