// Where the results of a batch go: into its folder, or into memory.
#pragma once

#include "app/library/batch/pair_record.h"
#include "volmatch/registration.h"

namespace volmatch {

/// Each function takes the index of a task. Several threads call them, each for a task of its own.
class ResultStore {
 public:
  virtual ~ResultStore() = default;

  /// What a later run can tell the same inputs by.
  virtual std::string checksum_of(const PairSource& source) const = 0;
  /// That of an earlier run with these inputs, if its outputs are still there.
  virtual std::optional<PairRecord> earlier_record(std::size_t task, const std::string& inputs) const = 0;
  /// Takes a computed job's results. The other arguments are those of `write_outputs`.
  virtual PairRecord keep(std::size_t task, PairJob& job, const std::string& inputs, const std::string& start,
                          const Json& extra) = 0;
  /// Is called while the task's exception is being handled. If it throws, the batch ends.
  virtual PairRecord keep_failure(std::size_t task) = 0;
  /// As it was kept, so that a run that resumes gives the same bytes.
  virtual Transform field_of(std::size_t task) const = 0;
};

class FolderStore final : public ResultStore {
 public:
  /// `tasks` must outlive it. With `resumes`, a pair whose results are there already is skipped.
  FolderStore(const std::vector<PairTask>& tasks, bool resumes, Client client)
      : tasks_(tasks), resumes_(resumes), client_(std::move(client)) {}

  std::string checksum_of(const PairSource& source) const override { return source.checksum(); }
  std::optional<PairRecord> earlier_record(std::size_t task, const std::string& inputs) const override;
  PairRecord keep(std::size_t task, PairJob& job, const std::string& inputs, const std::string& start,
                  const Json& extra) override;
  PairRecord keep_failure(std::size_t task) override;
  Transform field_of(std::size_t task) const override;

 private:
  const std::vector<PairTask>& tasks_;
  bool resumes_;
  Client client_;
};

class MemoryStore final : public ResultStore {
 public:
  MemoryStore(std::size_t tasks, JobOptions options) : results_(tasks), options_(std::move(options)) {}

  /// Needs every task to have been kept.
  std::vector<api::Result> results() const;

  std::string checksum_of(const PairSource& /*source*/) const override { return {}; }
  std::optional<PairRecord> earlier_record(std::size_t /*task*/, const std::string& /*inputs*/) const override {
    return {};
  }
  PairRecord keep(std::size_t task, PairJob& job, const std::string& inputs, const std::string& start,
                  const Json& extra) override;
  PairRecord keep_failure(std::size_t /*task*/) override { throw; }
  Transform field_of(std::size_t task) const override;

 private:
  std::vector<std::optional<api::Result>> results_;
  JobOptions options_;
};

}  // namespace volmatch
