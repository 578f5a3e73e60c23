// The volmatch library: deformable registration of 3D volumes. This is the one header to include.
#pragma once

#include "volmatch/errors.h"
#include "volmatch/registration.h"
#include "volmatch/series.h"
#include "volmatch/template.h"

namespace volmatch {

// The interface has a namespace of its own only so that its names cannot clash with the implementation's.
using namespace api;

}  // namespace volmatch
