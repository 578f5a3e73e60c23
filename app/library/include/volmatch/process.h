// The library as a guest in a long-lived process.
#pragma once

#include "volmatch/export.h"

namespace volmatch::api {

/// Between calls, a device stays started and keeps its working memory. This gives back what no call is using.
VOLMATCH_EXPORT void release_memory();

/// A program whose forked children use the library calls these around `fork`. The first one holds running calls at
/// their next piece of work, and waits for that a second at most. A child cannot use a GPU if its parent has.
VOLMATCH_EXPORT void before_fork();
VOLMATCH_EXPORT void after_fork_in_parent();
VOLMATCH_EXPORT void after_fork_in_child();

VOLMATCH_EXPORT const char* version();

}  // namespace volmatch::api
