// Tells the user how good an inverse is, for `invert` and for --inverse.
#pragma once

#include "core/fields/invert.h"

namespace volmatch::app {

void print_inverse_quality(const Inverse& inverse);

}  // namespace volmatch::app
