// volmatch._core, which the package wraps. _core.pyi states its types.
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <algorithm>

#include "app/python/interruptible.h"
#include "app/python/keywords.h"

namespace volmatch::python {
namespace {

void raise_error(const char* kind, const Error& error) {
  PyErr_SetObject(nb::module_::import_("volmatch._errors").attr(kind).ptr(), to_text(error.what()).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) try {
  std::rethrow_exception(thrown);
} catch (const InputError& error) {
  raise_error("InputError", error);
} catch (const OutputError& error) {
  raise_error("OutputError", error);
} catch (const DeviceError& error) {
  raise_error("DeviceError", error);
}

nb::object to_numpy_if_any(const std::optional<Image>& image) { return image ? to_numpy(*image) : nb::none(); }

/// Converts while it holds the interpreter's lock, and calls `job` without it.
template <auto Job, auto OwnOptions>
auto call_on_pair(nb::handle fixed, nb::handle moving, const nb::dict& keywords) {
  const Volume first = volume_of(fixed), second = volume_of(moving);
  const auto options = OwnOptions(keywords);
  CommonOptions common = common_options(keywords);
  return interruptible([&](std::stop_token stop) {
    common.stop = std::move(stop);
    return Job(first, second, options, common);
  });
}

nb::tuple match_pair(nb::handle fixed, nb::handle moving, const nb::dict& keywords) {
  const Matches found = call_on_pair<match, match_options>(fixed, moving, keywords);
  return nb::make_tuple(to_numpy(found.field), to_numpy_if_any(found.cost));
}

nb::object field(const Result& result) {
  return to_numpy(interruptible([&](const std::stop_token&) { return result.field(); }));
}

nb::object warp(const Result& result, nb::handle image, const nb::dict& keywords) {
  const Volume volume = volume_of(image);
  WarpOptions options = warp_options(keywords);
  return to_numpy(interruptible([&](std::stop_token stop) {
    options.stop = std::move(stop);
    return result.warp(volume, options);
  }));
}

nb::object inverse(const Result& result) {
  return to_numpy(interruptible([&](std::stop_token stop) { return result.inverse(std::move(stop)); }));
}

void map_in_place(const Result& result,
                  const nb::ndarray<double, nb::shape<-1, 3>, nb::c_contig, nb::device::cpu>& points, bool backward) {
  const std::span<Point> rows(reinterpret_cast<Point*>(points.data()), points.shape(0));
  run_interruptibly(
      [&](const std::stop_token&) { std::ranges::copy(result.map_points(rows, backward), rows.begin()); });
}

void save(const Result& result, nb::handle file, bool compress) {
  const std::filesystem::path path = path_of(file);
  run_interruptibly([&](const std::stop_token&) { result.save(path, compress); });
}

void define(nb::module_& module) {
  // A result that a program still holds at its end is no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(end_calls_of_other_threads));
  module.attr("version") = version();

  nb::class_<Geometry>(module, "Geometry")
      .def(nb::init<std::array<Point, 3>, Point>())
      .def_ro("axes", &Geometry::axes)
      .def_ro("origin", &Geometry::origin);
  nb::class_<Lent<Volume>>(module, "Input")
      .def_static("array", lend_array, nb::arg(), nb::arg().none())
      .def_static("source", lend_source, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  nb::class_<Lent<Destination>>(module, "Output").def_static("buffer", lend_buffer).def_static("sink", lend_sink);

  nb::class_<Result>(module, "Result")
      .def("matched", &Result::matched)
      .def("summary", &Result::summary)
      .def("linear", &Result::linear)
      .def("geometry", [](const Result& result) { return *result.header().geometry; })
      .def("field", field)
      .def("confidence", [](const Result& result) { return to_numpy_if_any(result.confidence()); })
      .def("uncertainty", [](const Result& result) { return to_numpy_if_any(result.uncertainty()); })
      .def("warp", warp)
      .def("inverse", inverse)
      .def("map_in_place", map_in_place)
      .def("save", save, nb::arg().none(), nb::arg());

  module.def("register", call_on_pair<register_volumes, registration_options>);
  module.def("match", match_pair);
  module.def("release_memory", release_memory, nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace
}  // namespace volmatch::python

NB_MODULE(_core, module) { volmatch::python::define(module); }
