// What a batch is asked to do: each pair's files, and which pairs are this process's.
#pragma once

#include <vector>

#include "app/cli/batch/pair_task.h"
#include "app/cli/options.h"
#include "app/library/jobs/warped_options.h"
#include "io/table/pair_list.h"

namespace volmatch::app {

struct Shard {
  /// From 0.
  int index = 0;
  int count = 1;

  /// I/N, where I runs from 1 to N or from 0 to N - 1. Throws UsageError.
  static Shard parse(const std::string& text);
};

struct BatchOptions {
  /// A list of pairs, or a series.
  Path input, folder;
  /// The masks for rows that give none, --initial, and the names of the outputs within a pair's folder.
  PairFiles files;
  WarpedOptions warped;
  std::optional<int> reference;
  bool chain = false, incremental = false;
  Shard shard;
};

/// Each task comes after the one that it starts from, and the chains take turns.
std::vector<std::size_t> in_chain_order(const std::vector<PairTask>& tasks);

/// A task for each row of the list. Throws InputError.
std::vector<PairTask> plan_batch(const BatchOptions& options, const RegistrationSettings& settings,
                                 const CommonOptions& common);

/// A task for each frame. Its files are those of the frame's own folder.
std::vector<PairTask> plan_series(const BatchOptions& options, int frames, const RegistrationSettings& settings,
                                  const CommonOptions& common);

}  // namespace volmatch::app
