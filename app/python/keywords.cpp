#include "app/python/keywords.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

namespace volmatch::python {
namespace {

using Path = std::filesystem::path;

nb::object value_of(const nb::dict& keywords, const char* name) {
  return keywords.contains(name) ? nb::object(keywords[name]) : nb::none();
}

/// `kind` says in words what the value must be.
template <class T>
std::optional<T> take(const nb::dict& keywords, const char* name, const std::string& kind) {
  const nb::object given = value_of(keywords, name);
  if (given.is_none()) return std::nullopt;
  if (T value{}; nb::try_cast(given, value)) return value;
  throw InputError(std::string("`") + name + "`: " + nb::repr(given).c_str() + " is not " + kind);
}

template <class T>
std::optional<T> take_number(const nb::dict& keywords, const char* name) {
  return take<T>(keywords, name, std::is_integral_v<T> ? "a whole number of 32 bits" : "a number");
}

template <class T>
std::optional<std::array<T, 3>> take_triple(const nb::dict& keywords, const char* name) {
  if (T side{}; !PySequence_Check(value_of(keywords, name).ptr()) && nb::try_cast(value_of(keywords, name), side))
    return std::array{side, side, side};
  return take<std::array<T, 3>>(keywords, name,
                                std::is_integral_v<T> ? "one whole number or three" : "one number or three");
}

bool take_flag(const nb::dict& keywords, const char* name) {
  return take<bool>(keywords, name, "True or False").value_or(false);
}

/// `words` are in the order of the enumeration.
template <class Enum>
Enum take_choice(const nb::dict& keywords, const char* name, std::initializer_list<const char*> words,
                 Enum otherwise = {}) {
  if (!keywords.contains(name)) return otherwise;
  std::string kind = "one of ";
  for (const char* word : words) kind.append(word == *words.begin() ? "" : ", ").append(word);
  const std::string given = take<std::string>(keywords, name, kind).value_or("None");
  const auto* found = std::find(words.begin(), words.end(), given);
  if (found == words.end()) throw InputError(std::string("`") + name + "`: '" + given + "' is not " + kind);
  return Enum(found - words.begin());
}

std::optional<Volume> take_volume(const nb::dict& keywords, const char* name) {
  return value_of(keywords, name).is_none() ? std::nullopt : std::optional(volume_of(value_of(keywords, name)));
}

/// `convert` takes each of the two.
template <auto Convert>
auto both_of(nb::handle pair) {
  return FixedAndMoving<decltype(Convert(pair))>{Convert(pair[0]), Convert(pair[1])};
}

Points points_of(nb::handle object) {
  nb::ndarray<const double, nb::shape<-1, 3>, nb::c_contig, nb::device::cpu> rows;
  if (Path file; nb::try_cast(object, file)) return file;
  if (!nb::try_cast(object, rows))
    throw InputError("`landmarks`: each must be a path, or an array with rows of x, y and z");
  const auto* first = reinterpret_cast<const Point*>(rows.data());
  return std::vector<Point>(first, first + rows.shape(0));
}

void take_guidance(const nb::dict& keywords, RegistrationOptions& options) {
  if (const nb::object pair = value_of(keywords, "landmarks"); !pair.is_none())
    options.landmarks = both_of<points_of>(pair);
  if (const nb::object pair = value_of(keywords, "labels"); !pair.is_none()) options.labels = both_of<volume_of>(pair);
  if (const nb::object pairs = value_of(keywords, "also"); !pairs.is_none()) {
    for (const nb::handle pair : pairs) options.also.push_back(both_of<volume_of>(pair));
  }
  options.bodies = take_volume(keywords, "bodies");
  options.body_table = take<Path>(keywords, "body_table", "a path");
  if (!value_of(keywords, "along").is_none()) options.along = take_choice<Axis>(keywords, "along", {"i", "j", "k"});
  options.moving_frame = take_number<int>(keywords, "moving_frame");
  options.moving_channel = take_number<int>(keywords, "moving_channel");
  options.all_channels = take_flag(keywords, "all_channels");
}

Destination take_destination(const nb::dict& keywords, const char* name) {
  const nb::object given = value_of(keywords, name);
  if (nb::isinstance<Lent<Destination>>(given)) return nb::cast<const Lent<Destination>&>(given).value;
  if (given.is(Py_True)) return InMemory{};
  if (given.is(Py_False) || given.is_none()) return Nowhere{};
  return *take<Path>(keywords, name, "True, False, a path or an array");
}

decltype(RegistrationOptions::region) take_region(const nb::dict& keywords) {
  if (std::string text; nb::try_cast(value_of(keywords, "region"), text)) return text;
  const auto ranges = take<std::array<std::array<std::optional<int>, 2>, 3>>(keywords, "region",
                                                                             "three pairs, or slices without a step");
  if (!ranges) return std::nullopt;
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    const auto& [first, end] = (*ranges)[axis];
    box.first[axis] = first.value_or(0);
    box.size[axis] = end ? *end - box.first[axis] : kToTheEnd;
  }
  return box;
}

Listener logging_at(const char* level) {
  return [level](const std::string& message) {
    const nb::gil_scoped_acquire gil;
    nb::module_::import_("logging").attr("getLogger")("volmatch").attr(level)("%s", to_text(message));
  };
}

std::optional<Motion> take_motion(const nb::dict& keywords) {
  const nb::object given = value_of(keywords, "motion");
  if (given.is_none()) return std::nullopt;
  if (!nb::isinstance<nb::list>(given)) return path_of(given);
  std::vector<Transform> frames;
  for (const nb::handle frame : given) frames.push_back(nb::cast<const Transform&>(frame));
  return frames;
}

}  // namespace

CommonOptions common_options(const nb::dict& keywords) {
  CommonOptions options{
      .device = take<std::string>(keywords, "device", "text").value_or("auto"),
      .threads = take_number<int>(keywords, "threads"),
      .memory = take<std::string>(keywords, "memory", "text"),
      .max_launch_ms = take_number<double>(keywords, "max_launch_ms"),
      .spacing = take_triple<double>(keywords, "spacing"),
      .series = take<std::string>(keywords, "series", "text"),
      .frame = take_number<int>(keywords, "frame"),
      .channel = take_number<int>(keywords, "channel"),
      .notes = logging_at("info"),
      .warnings = logging_at("warning"),
      .compress = take_flag(keywords, "compress"),
      .zarr_version = take_choice<ZarrVersion>(keywords, "zarr_version", {"0.4", "0.5"}),
      .other_inputs =
          take<std::vector<Path>>(keywords, "other_inputs", "a list of paths").value_or(std::vector<Path>())};
  if (const nb::object make = value_of(keywords, "allocate_on_gpu"); !make.is_none())
    options.allocate_on_gpu = allocator_of(make);
  if (const std::optional<nb::callable> listener = take<nb::callable>(keywords, "progress", "a function")) {
    options.progress = [listener = nb::handle(*listener)](double share) {
      const nb::gil_scoped_acquire gil;
      listener(share);
    };
  }
  return options;
}

RegistrationOptions registration_options(const nb::dict& keywords) {
  RegistrationOptions options{
      .model =
          take_choice<Model>(keywords, "model", {"translation", "rigid", "affine", "deformable"}, Model::kDeformable),
      .max_shift = take_number<double>(keywords, "max_shift"),
      .smoothness = take_number<double>(keywords, "smoothness").value_or(1),
      .step = take_number<int>(keywords, "step").value_or(1),
      .template_ = take_triple<int>(keywords, "template"),
      .search = take_triple<int>(keywords, "search"),
      .region = take_region(keywords),
      .fixed_mask = take_volume(keywords, "fixed_mask"),
      .moving_mask = take_volume(keywords, "moving_mask"),
      .out = take_destination(keywords, "out"),
      .confidence = take_destination(keywords, "confidence"),
      .uncertainty = take_destination(keywords, "uncertainty"),
      .report = take<Path>(keywords, "report", "a path"),
      .force = take_flag(keywords, "force"),
      .resolution = take_number<double>(keywords, "resolution"),
      .uncertainty_axes = take_destination(keywords, "uncertainty_axes")};
  if (const nb::object initial = value_of(keywords, "initial"); nb::isinstance<Transform>(initial)) {
    options.initial = nb::cast<const Transform&>(initial);
  } else if (Path file; nb::try_cast(initial, file)) {
    options.initial = file;
  } else if (const auto matrix = take<Matrix>(keywords, "initial", "a path, a transform, a field or a 4 x 4 matrix")) {
    options.initial = *matrix;
  }
  take_guidance(keywords, options);
  return options;
}

MatchOptions match_options(const nb::dict& keywords) {
  return {.template_ = take_triple<int>(keywords, "template"),
          .search = take_triple<int>(keywords, "search"),
          .step = take_number<int>(keywords, "step").value_or(1),
          .subvoxel = take_flag(keywords, "subvoxel"),
          .cost = take_flag(keywords, "cost"),
          .kernel = take_choice<Kernel>(keywords, "kernel", {"auto", "block", "sliding"})};
}

WarpOptions warp_options(const nb::dict& keywords) {
  return {.interpolation = take_choice<Interpolation>(keywords, "interpolation", {"linear", "cubic", "labels"}),
          .background = take_number<double>(keywords, "background"),
          .out = take<Path>(keywords, "out", "a path"),
          .like = take_volume(keywords, "like"),
          .motion = take_motion(keywords),
          .whole_series = take_flag(keywords, "whole_series")};
}

SeriesOptions series_options(const nb::dict& keywords) {
  SeriesOptions options{.incremental = take_flag(keywords, "incremental"),
                        .chain = take_flag(keywords, "chain"),
                        .workers = take_number<int>(keywords, "workers")};
  if (std::string word; nb::try_cast(value_of(keywords, "reference"), word) && word == "mean") {
    options.reference = MeanFrame{};
  } else if (const std::optional<int> frame = take<int>(keywords, "reference", "a frame's number or 'mean'")) {
    options.reference = *frame;
  }
  return options;
}

TemplateOptions template_options(const nb::dict& keywords) {
  return {.folder = take<Path>(keywords, "folder", "a path"),
          .warped = take_flag(keywords, "with_warped"),
          .inverse = take_flag(keywords, "with_inverse"),
          .report = take_flag(keywords, "with_report"),
          .workers = take_number<int>(keywords, "workers")};
}

DeriveOptions derive_options(const nb::dict& keywords) {
  return {.like = take_volume(keywords, "like"), .out = take<Path>(keywords, "out", "a path")};
}

StrainOptions strain_options(const nb::dict& keywords) {
  return {.measure = take_choice<StrainMeasure>(
              keywords, "measure", {"green", "small", "jacobian", "equivalent", "hencky", "principal", "log-jacobian"}),
          .window = take_number<int>(keywords, "window").value_or(1),
          .across_jumps = take_flag(keywords, "across_jumps"),
          .mask = take_volume(keywords, "mask"),
          .like = take_volume(keywords, "like"),
          .out = take<Path>(keywords, "out", "a path"),
          .with_statistics = false};
}

CompareOptions compare_options(const nb::dict& keywords) {
  return {.tolerance = take_number<double>(keywords, "tolerance").value_or(0),
          .by = take_choice<Statistic>(keywords, "by", {"max", "mean"}),
          .labels = take_flag(keywords, "labels")};
}

Path path_of(nb::handle object) {
  if (Path file; nb::try_cast(object, file)) return file;
  throw InputError(std::string(nb::repr(object).c_str()) + " is not a file name");
}

Volume volume_of(nb::handle object) {
  return nb::isinstance<Lent<Volume>>(object) ? nb::cast<const Lent<Volume>&>(object).value : path_of(object);
}

AnyTransform transform_of(nb::handle object) {
  if (nb::isinstance<Transform>(object)) return nb::cast<const Transform&>(object);
  return path_of(object);
}

Transforms transforms_of(const nb::list& list) {
  Transforms transforms;
  for (const nb::handle each : list) transforms.push_back(transform_of(each));
  return transforms;
}

nb::str to_text(const std::string& bytes) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "replace"));
}

}  // namespace volmatch::python
