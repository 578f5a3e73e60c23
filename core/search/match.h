// `volmatch match`: the exhaustive SAD search between two volumes of any size.
#pragma once

#include <optional>

#include "core/compute/executor.h"
#include "core/compute/memory_plan.h"
#include "core/volume.h"

namespace volmatch {

constexpr int kMaxWindowSide = 1023;
constexpr std::int64_t kMaxWindowVoxels = 1 << 22;

struct MatchSettings {
  Windows windows{Int3::all(9), Int3::all(9)};
  int step = 1;
  bool subvoxel = false;
  bool with_cost = false;
  SearchKernel kernel = SearchKernel::kAuto;
  std::optional<std::int64_t> memory_limit{};
};

struct MatchResult {
  Volume field;
  /// uint32, or float64 if the template is so large that a cost could exceed that.
  std::optional<Volume> cost;
  SearchKernel kernel = SearchKernel::kAuto;
};

/// Throws UsageError for a size that is not positive or is past the limits.
void check_window(Int3 window, const std::string& name);

std::int64_t match_result_bytes(const Grid& fixed, const MatchSettings& settings);

/// Throws DeviceError if not even one node fits into the executor's memory.
MemoryPlan plan_match(const Executor& executor, const Grid& fixed, const MatchSettings& settings);

MatchResult match(Executor& executor, const Volume& fixed, const Volume& moving, const MatchSettings& settings,
                  const Progress& progress = {});

}  // namespace volmatch
