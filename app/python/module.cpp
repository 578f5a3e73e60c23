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

/// Converts the keywords while it holds the interpreter's lock, and calls `job` with them without it.
template <class Job>
auto call(const nb::dict& keywords, const Job& job) {
  CommonOptions common = common_options(keywords);
  return interruptible([&](std::stop_token stop) {
    common.stop = std::move(stop);
    return job(common);
  });
}

/// For a function of two arguments, which `First` and `Second` convert, its own options and the common ones.
template <auto Job, auto First, auto Second, auto OwnOptions>
auto call_with(nb::handle first, nb::handle second, const nb::dict& keywords) {
  return call(keywords, std::bind_front(Job, First(first), Second(second), OwnOptions(keywords)));
}

Transforms one_or_no_transform(nb::handle object) {
  return object.is_none() ? Transforms() : Transforms{transform_of(object)};
}

std::vector<Volume> volumes_of(const nb::list& given) {
  std::vector<Volume> volumes;
  for (const nb::handle volume : given) volumes.push_back(volume_of(volume));
  return volumes;
}

nb::list list_of(const std::vector<Result>& results) {
  nb::list list;
  for (const Result& result : results) list.append(Result(result));
  return list;
}

const Array& array_of(const Lent<Volume>& lent) {
  const auto* array = std::get_if<Array>(&lent.value);
  if (array == nullptr) throw InputError("a field must be an array in memory");
  return *array;
}

template <class Held>
nb::tuple snapshot_of(const Held& held) {
  const Snapshot snapshot = interruptible([&](const std::stop_token&) { return held.snapshot(); });
  nb::list fields;
  for (const Image& field : snapshot.fields) fields.append(to_numpy(field));
  return nb::make_tuple(snapshot.description, fields);
}

template <class Held>
Held restored(const std::string& description, const nb::list& lent) {
  std::vector<Array> fields;
  for (const nb::handle field : lent) fields.push_back(array_of(nb::cast<const Lent<Volume>&>(field)));
  return interruptible([&](const std::stop_token&) { return Held::restore(description, fields); });
}

template <class Held>
void save(const Held& held, nb::handle file, const nb::dict& keywords) {
  call(keywords, [&, path = path_of(file)](const CommonOptions& common) { return held.save(path, common), true; });
}

void map_in_place(const Transform& transform,
                  const nb::ndarray<double, nb::shape<-1, 3>, nb::c_contig, nb::device::cpu>& points, bool backward) {
  const std::span<Point> rows(reinterpret_cast<Point*>(points.data()), points.shape(0));
  run_interruptibly(
      [&](const std::stop_token&) { std::ranges::copy(map_points(rows, {transform}, backward), rows.begin()); });
}

void define_transform(nb::module_& module) {
  nb::class_<Transform>(module, "Transform")
      .def_static(
          "load",
          [](nb::handle file, const nb::dict& keywords) {
            return call(keywords, std::bind_front(Transform::load, path_of(file)));
          },
          nb::arg().none(), nb::arg())
      .def_static("of_matrix",
                  [](const Matrix& matrix) {
                    return interruptible([&](const std::stop_token&) { return Transform::of_matrix(matrix); });
                  })
      .def_static("of_field",
                  [](const Lent<Volume>& field) {
                    return call(nb::dict(), std::bind_front(Transform::of_field, array_of(field)));
                  })
      .def_static("restore", restored<Transform>)
      .def("snapshot", snapshot_of<Transform>)
      .def("matrix", &Transform::matrix)
      .def("likely_moving_size", &Transform::likely_moving_size)
      .def("geometry",
           [](const Transform& transform) {
             const std::optional<Header> header = transform.field_header();
             return header ? to_python(*header->geometry) : nb::none();
           })
      .def("field",
           [](const Transform& transform) {
             return to_numpy(call(nb::dict(), std::bind_front(&Transform::field, &transform)));
           })
      .def("map_in_place", map_in_place)
      .def("save", save<Transform>, nb::arg().none(), nb::arg());
}

void define_result(nb::module_& module) {
  nb::class_<Result, Transform>(module, "Result")
      .def_static("restore", restored<Result>)
      .def("snapshot", snapshot_of<Result>)
      .def("matched", &Result::matched)
      .def("summary", &Result::summary)
      .def("body_table", &Result::body_table)
      .def("html",
           [](const Result& result) { return interruptible([&](const std::stop_token&) { return result.html(); }); })
      .def("linear", &Result::linear)
      .def("geometry", [](const Result& result) { return to_python(*result.header().geometry); })
      .def("field",
           [](const Result& result) {
             return to_numpy(interruptible([&](const std::stop_token&) { return result.field(); }));
           })
      .def("confidence", [](const Result& result) { return to_numpy_if_any(result.confidence()); })
      .def("uncertainty", [](const Result& result) { return to_numpy_if_any(result.uncertainty()); })
      .def("uncertainty_axes", [](const Result& result) { return to_numpy_if_any(result.uncertainty_axes()); })
      .def("inverse",
           [](const Result& result) { return to_numpy(interruptible(std::bind_front(&Result::inverse, &result))); })
      .def("save", save<Result>, nb::arg().none(), nb::arg());
}

void define_registering(nb::module_& module) {
  module.def("register", call_with<register_volumes, volume_of, volume_of, registration_options>);
  module.def("match", [](nb::handle fixed, nb::handle moving, const nb::dict& keywords) {
    const Matches found = call_with<match, volume_of, volume_of, match_options>(fixed, moving, keywords);
    return nb::make_tuple(to_numpy(found.field), to_numpy_if_any(found.cost));
  });
  module.def("register_series", [](nb::handle series, const nb::dict& keywords) {
    const SeriesResult found = call(
        keywords,
        std::bind_front(register_series, volume_of(series), series_options(keywords), registration_options(keywords)));
    return nb::make_tuple(list_of(found.results), to_voxels(found.reference), to_voxels(found.series), found.summary);
  });
  module.def("template", [](const nb::list& volumes, const nb::dict& keywords) {
    const Template found = call(keywords, std::bind_front(build_template, volumes_of(volumes),
                                                          template_options(keywords), registration_options(keywords)));
    return nb::make_tuple(list_of(found.results), to_voxels(found.image), found.summary);
  });
}

void define_tools(nb::module_& module) {
  module.def(
      "warp",
      [](nb::handle image, nb::handle transform, const nb::dict& keywords) {
        return to_voxels(
            call_with<warp, volume_of, one_or_no_transform, warp_options>(image, transform, keywords).image);
      },
      nb::arg(), nb::arg().none(), nb::arg());
  module.def("sampling_grid", [](nb::handle moving, const Transform& transform, const nb::dict& keywords) {
    return to_voxels(call(keywords, std::bind_front(sampling_grid, volume_of(moving), Transforms{transform},
                                                    derive_options(keywords).like)));
  });
  module.def("strain", [](const Transform& transform, const nb::dict& keywords) {
    return to_voxels(call(keywords, std::bind_front(strain, transform, strain_options(keywords))).image);
  });
  module.def("compose", [](const nb::list& transforms, const nb::dict& keywords) {
    return call(keywords, std::bind_front(compose, transforms_of(transforms), derive_options(keywords))).transform;
  });
  module.def("invert", [](nb::handle transform, const nb::dict& keywords) {
    return call(keywords, std::bind_front(invert, transform_of(transform), derive_options(keywords))).transform;
  });
  module.def("compare", [](nb::handle first, nb::handle second, const nb::dict& keywords) {
    return call_with<compare, volume_of, volume_of, compare_options>(first, second, keywords).summary;
  });
  module.def("describe", [](const nb::list& given, const nb::dict& keywords) {
    return call(keywords, std::bind_front(describe, volumes_of(given)));
  });
}

void follow_the_process() {
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(end_calls_of_other_threads));
  const auto in_child = [] {
    after_fork_in_child();
    forget_calls_of_other_threads();
  };
  // A running call may need the interpreter's lock to reach the place where it waits.
  nb::module_::import_("os").attr("register_at_fork")(
      nb::arg("before") = nb::cpp_function(before_fork, nb::call_guard<nb::gil_scoped_release>()),
      nb::arg("after_in_parent") = nb::cpp_function(after_fork_in_parent),
      nb::arg("after_in_child") = nb::cpp_function(in_child));
}

void define(nb::module_& module) {
  // A result that a program still holds at its end is no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  follow_the_process();
  module.attr("version") = version();
  module.def("release_memory", release_memory, nb::call_guard<nb::gil_scoped_release>());
  nb::class_<Lent<Volume>>(module, "Input").def_static("array", lend_array).def_static("source", lend_source);
  nb::class_<Lent<Destination>>(module, "Output").def_static("buffer", lend_buffer).def_static("sink", lend_sink);
  define_transform(module);
  define_result(module);
  define_registering(module);
  define_tools(module);
}

}  // namespace
}  // namespace volmatch::python

NB_MODULE(_core, module) { volmatch::python::define(module); }
