// A sliding search for templates of any size: three passes of running sums for each candidate.
#pragma once

#include "core/compute/executor.h"

namespace volmatch {

/// Lowers the job's keys, which must start at kNoKey.
void search_by_lines(Executor& executor, const SearchJob& job);

}  // namespace volmatch
