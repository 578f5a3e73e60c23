// The list of a batch.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace volmatch::io {

inline constexpr std::array kOptionalColumns{"fixed_mask",    "moving_mask",  "fixed_points",
                                             "moving_points", "fixed_labels", "moving_labels",
                                             "bodies",        "fixed_also",   "moving_also"};

struct ListedPair {
  int line = 0;
  /// A plain folder name that no other pair has, in any letter case.
  std::string name;
  /// Relative to the list's folder, or absolute.
  std::filesystem::path fixed, moving;
  /// Likewise, for those of kOptionalColumns that the row fills.
  std::map<std::string, std::filesystem::path> optional_files;
};

struct PairList {
  std::vector<ListedPair> pairs;
  std::vector<std::string> unused_columns;
};

/// A file of this name lies beside the pairs' folders.
constexpr std::string_view kBatchSummaryName = "summary.csv";

/// Names each pair that has no name after its moving file.
void name_the_rest(std::vector<ListedPair>& pairs);

/// Checks every row, but opens none of the volumes. Throws InputError.
PairList read_pair_list(const std::filesystem::path& path);

}  // namespace volmatch::io
