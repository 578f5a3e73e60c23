// One row of a batch.
#pragma once

#include <fmt/format.h>

#include "app/library/pair/pair_files.h"
#include "core/registration/settings.h"

namespace volmatch {

/// In a pair's folder.
constexpr const char *kFieldName = "field.nrrd", *kLinearTransformName = "transform.tfm", *kRecordName = "result.json",
                     *kWarpedName = "warped.nrrd", *kInverseName = "inverse.nrrd", *kBodyTableName = "bodies.csv";

inline std::string name_of_frame(int frame) { return fmt::format("frame_{:04}", frame); }

struct PairTask {
  std::string name;
  /// Empty if the results stay in memory.
  Path folder;
  PairFiles files;
  /// As the list gives them.
  std::string listed_fixed, listed_moving;
  /// A checksum of the program's version, the row, and every option that changes an output.
  std::string request;
  bool in_shard = true;
  /// With --chain or --incremental, the row whose result this one starts from.
  std::optional<std::size_t> previous{};
  bool is_incremental = false;

  Path result_file() const { return folder / kRecordName; }
};

}  // namespace volmatch
