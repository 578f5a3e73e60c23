// A batch's summary.csv, which all of its shards share.
#pragma once

#include "app/library/batch/pair_record.h"

namespace volmatch {

/// One for each task. Empty for those that this process has not settled.
using Records = std::vector<std::optional<PairRecord>>;

/// A row for every task, from `records` or else from the task's folder. Throws OutputError.
void write_batch_summary(const Path& file, const std::vector<PairTask>& tasks, const Records& records, bool is_final);

}  // namespace volmatch
