// A result at a glance, for a notebook.
#pragma once

#include "app/report/report.h"
#include "core/fields/transform.h"

namespace volmatch::report {

/// A piece of a web page with the facts. Unless `transform` is null, it also shows the middle planes of `fixed`, with
/// the length of the displacement as grey and the moving volume's grid as lines.
std::string card(const Facts& facts, const Transform* transform, const Grid& fixed);

}  // namespace volmatch::report
