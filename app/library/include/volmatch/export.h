// The shared library hides all that does not have this mark.
#pragma once

#define VOLMATCH_EXPORT __attribute__((visibility("default")))
