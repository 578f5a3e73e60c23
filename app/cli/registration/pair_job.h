// One registration from files to files, in phases, so that a batch can overlap them.
#pragma once

#include "app/cli/needs.h"
#include "app/cli/registration/pair_source.h"
#include "app/cli/registration/warped_options.h"
#include "app/cli/stopwatch.h"
#include "app/cli/summary.h"
#include "app/library/transforms.h"

namespace volmatch::app {

class PairJob {
 public:
  PairJob(PairFiles files, std::unique_ptr<PairSource> source, RegistrationSettings settings,
          const WarpedOptions& warped, const CommonOptions& common);

  const PairSource& source() const { return *source_; }
  /// Throws what `write` would for these names and places.
  void check_outputs() const;
  /// Replaces --initial, after `read`.
  void start_from(const Affine& pose);

  Needs needs(Executor& executor) const;
  /// With `deferred`, all is read on this thread.
  void read(std::launch moving_policy = std::launch::async);
  void compute(Executor& executor, const Progress& progress);
  void write();
  /// Gives up the volumes and the field.
  std::vector<HostMemory> take_memory();

  /// These need `compute`.
  ExitStatus status() const { return result_.verdict.matched() ? ExitStatus::kDone : ExitStatus::kNoMatch; }
  const Registration& result() const { return result_; }
  Json summary() const;

 private:
  Needs host_needs() const;
  void write_inverse();

  Stopwatch total_;
  PairFiles files_;
  RegistrationSettings settings_;
  WarpedOptions warped_options_;
  bool compress_;
  std::unique_ptr<PairSource> source_;
  const Grid &fixed_grid_, &moving_grid_;
  Registration result_;
  Volume warped_;
  Inverse inverted_;
  std::string pictures_;
  Json run_;
  Json inverse_;
  Seconds seconds_;
};

}  // namespace volmatch::app
