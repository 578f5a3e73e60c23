// Tells the user how good an inverse is.
#pragma once

#include "app/library/jobs/job_options.h"
#include "core/fields/invert.h"

namespace volmatch {

void tell_inverse_quality(const Inverse& inverse, const Client& client);

}  // namespace volmatch
