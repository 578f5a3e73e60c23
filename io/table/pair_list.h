// The list of a batch.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace volmatch::io {

struct ListedPair {
  int line = 0;
  /// A plain folder name that no other pair has, in any letter case.
  std::string name;
  /// Relative to the list's folder, or absolute. The masks may be empty.
  std::filesystem::path fixed, moving, fixed_mask, moving_mask;
};

struct PairList {
  std::vector<ListedPair> pairs;
  std::vector<std::string> unused_columns;
};

/// A file of this name lies beside the pairs' folders.
constexpr std::string_view kBatchSummaryName = "summary.csv";

/// Checks every row, but opens none of the volumes. Throws InputError.
PairList read_pair_list(const std::filesystem::path& path);

}  // namespace volmatch::io
