// A pair's result.json. It is written last, and vouches for the outputs beside it.
#pragma once

#include "app/library/batch/pair_task.h"
#include "app/library/jobs/summary.h"
#include "app/library/pair/pair_job.h"

namespace volmatch {

struct PairRecord {
  ExitStatus status = ExitStatus::kDone;
  /// Why it failed or did not match.
  std::string reason{};
  double similarity_before = 0, similarity_after = 0, seconds = 0;
  /// The rigid or affine part of the field.
  Affine linear{};
  /// Three angles and three shifts, or nothing from an older version.
  std::vector<double> pose{};
  /// Empty where the JSON has null, or is from an older version.
  std::optional<double> uncertainty{}, resolution{};
  /// Checksums of what it was made from: the volumes, and the transform that it started at.
  std::string inputs{}, start{};
  /// A checksum for each of the task's outputs.
  std::vector<std::string> outputs{};

  bool has_outputs() const { return status == ExitStatus::kDone || status == ExitStatus::kNoMatch; }
  /// Whether it did not match, and its fit was written all the same.
  bool is_forced() const { return status == ExitStatus::kDone && !reason.empty(); }
  /// "matched", "not matched" or "failed".
  const char* outcome() const {
    return status == ExitStatus::kDone && !is_forced() ? "matched" : has_outputs() ? "not matched" : "failed";
  }
};

std::string checksum_of_pose(const Affine& pose);
std::vector<std::string> checksums_of_outputs(const PairFiles& files);

/// Nothing if there is none, if it is damaged, or if it answers another request.
std::optional<PairRecord> read_record(const PairTask& task);

/// Writes a computed job's outputs, and then its record, with the keys of `extra`. Throws OutputError.
PairRecord write_outputs(const PairTask& task, PairJob& job, const std::string& inputs, const std::string& start,
                         const Json& extra);

/// Records a failure, as far as the folder can be written. The outputs of an earlier run stay.
PairRecord write_failure(const PairTask& task, const Error& error, const Client& client);

}  // namespace volmatch
