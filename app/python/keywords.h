// Python's keyword arguments as the library's options. A value of the wrong type throws InputError.
#pragma once

#include "app/python/arrays.h"

namespace volmatch::python {

/// Each borrows from `keywords`, and takes its defaults where they hold None or nothing.
CommonOptions common_options(const nb::dict& keywords);
RegistrationOptions registration_options(const nb::dict& keywords);
MatchOptions match_options(const nb::dict& keywords);
SeriesOptions series_options(const nb::dict& keywords);
TemplateOptions template_options(const nb::dict& keywords);
WarpOptions warp_options(const nb::dict& keywords);
DeriveOptions derive_options(const nb::dict& keywords);
StrainOptions strain_options(const nb::dict& keywords);
CompareOptions compare_options(const nb::dict& keywords);

std::filesystem::path path_of(nb::handle object);
/// From a path, or from what `lend_array` or `lend_source` made.
Volume volume_of(nb::handle object);
/// From a path or a Transform.
AnyTransform transform_of(nb::handle object);
Transforms transforms_of(const nb::list& list);

/// A message may quote a file name or a header that is not UTF-8.
nb::str to_text(const std::string& bytes);

}  // namespace volmatch::python
