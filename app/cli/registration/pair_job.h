// One registration from files to files, in phases, so that a batch can overlap them.
#pragma once

#include <future>

#include "app/cli/files.h"
#include "app/cli/needs.h"
#include "app/cli/registration/pair_files.h"
#include "app/cli/stopwatch.h"
#include "app/cli/summary.h"
#include "app/library/registration.h"
#include "core/fields/invert.h"

namespace volmatch::app {

class PairJob {
 public:
  /// Reads the headers.
  PairJob(PairFiles files, const RegistrationSettings& settings, const CommonOptions& common);

  /// Throws what `write` would for these names and places.
  void check_outputs() const;
  /// Replaces --initial.
  void start_from(const std::optional<Affine>& pose) { settings_.initial = pose; }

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
  bool compress_;
  Reading reading_;
  InputVolume fixed_, moving_;
  std::optional<InputVolume> fixed_mask_, moving_mask_;
  RegistrationInputs inputs_;
  Registration result_;
  Volume warped_;
  Inverse inverted_;
  Json run_;
  Json inverse_;
  Seconds seconds_;
};

}  // namespace volmatch::app
