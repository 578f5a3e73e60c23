// What a batch is asked to do: each pair's files, and which pairs are this process's.
#pragma once

#include <vector>

#include "app/library/api/pair_request.h"
#include "app/library/batch/pair_task.h"
#include "io/table/pair_list.h"

namespace volmatch {

struct Shard {
  /// From 0.
  int index = 0;
  int count = 1;

  /// I/N, where I runs from 1 to N or from 0 to N - 1. Throws UsageError.
  static Shard parse(const std::string& text, const Client& client);
};

/// Its files are the masks and the guidance for rows that give none, the start, and the names of the outputs within a
/// pair's folder.
struct BatchRequest : PairRequest {
  /// A list of pairs, or a series. For a lent series, what messages call it.
  Path input{};
  /// Empty if the results stay in memory.
  Path folder{};
  std::optional<int> reference{};
  bool has_mean_reference = false;
  bool chain = false, incremental = false;
  /// On each device.
  std::optional<int> workers{};
  Shard shard{};
};

/// Each task comes after the one that it starts from, and the chains take turns.
std::vector<std::size_t> in_chain_order(const std::vector<PairTask>& tasks);

/// A task for each row of the list. Throws InputError.
std::vector<PairTask> plan_batch(const BatchRequest& options, const JobOptions& common);

/// A task from the template, which `options.files.fixed` names, to each of these volumes.
std::vector<PairTask> plan_template(const BatchRequest& options, const std::vector<Path>& volumes,
                                    const JobOptions& common);

/// A task for each frame. Its files are those of the frame's own folder.
std::vector<PairTask> plan_series(const BatchRequest& options, int frames, const JobOptions& common);

}  // namespace volmatch
