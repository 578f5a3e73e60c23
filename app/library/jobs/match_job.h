// One exhaustive search, in phases.
#pragma once

#include "app/library/jobs/input_volume.h"
#include "app/library/jobs/needs.h"
#include "app/library/jobs/stopwatch.h"
#include "app/library/jobs/summary.h"
#include "core/search/match.h"

namespace volmatch {

class MatchJob {
 public:
  /// Reads the headers.
  MatchJob(const Input& fixed, const Input& moving, const MatchSettings& settings, const JobOptions& options);

  /// Throws what `write` would for these names and places. Either may be empty.
  void check_outputs(const Path& field, const Path& cost) const;
  Needs needs(const Executor& executor) const;
  /// Roughly how long one core would take.
  double core_seconds() const;

  void read();
  void compute(Executor& executor, const Progress& progress);
  /// These need `compute`.
  void write(const Path& field, const Path& cost);
  MatchResult take_result() { return std::move(result_); }
  Json summary() const;

 private:
  Needs host_needs() const;

  Stopwatch total_;
  MatchSettings settings_;
  io::WriteOptions writing_;
  Reading reading_;
  InputVolume fixed_input_, moving_input_;
  Volume fixed_, moving_;
  MatchResult result_;
  Json run_;
  Seconds seconds_;
};

}  // namespace volmatch
