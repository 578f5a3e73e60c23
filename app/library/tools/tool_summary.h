// The timings and the figures of a tool's call.
#pragma once

#include <memory>
#include <string>

#include "app/library/jobs/exit_status.h"
#include "app/library/jobs/stopwatch.h"
#include "core/fields/tally.h"

namespace volmatch {

/// Keeps the JSON library, which is slow to compile, out of the tools. A key such as "error/mean" nests.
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

  /// As JSON.
  std::string finish(ExitStatus status = ExitStatus::kDone);

 private:
  struct Contents;
  std::unique_ptr<Contents> contents_;
  Stopwatch total_, phase_;
};

}  // namespace volmatch
