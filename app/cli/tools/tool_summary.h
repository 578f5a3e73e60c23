// The timings and the --json of a command that works on the host alone.
#pragma once

#include <memory>

#include "app/cli/options.h"
#include "app/library/jobs/exit_status.h"
#include "app/library/jobs/stopwatch.h"
#include "core/fields/tally.h"

namespace volmatch::app {

/// Keeps the JSON library, which is slow to compile, out of the commands. A key such as "error/mean" nests.
class ToolSummary {
 public:
  ToolSummary();
  ~ToolSummary();

  void reading_done();
  void computing_done();

  void set(const std::string& key, double value);
  void set(const std::string& key, std::int64_t value);
  void set(const std::string& key, const std::string& value);
  /// Its min, mean, rms and max, unless it is empty.
  void set(const std::string& key, const Tally& tally);

  /// Writes --json, and returns `status`.
  ExitStatus finish(const CommonOptions& common, ExitStatus status = ExitStatus::kDone);

 private:
  struct Contents;
  std::unique_ptr<Contents> contents_;
  Stopwatch total_, phase_;
};

/// Prints what was asked for on standard output, unless the JSON goes there.
void print_result(const CommonOptions& common, const std::string& lines);

}  // namespace volmatch::app
