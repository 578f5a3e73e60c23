// The transform that a command writes: a .tfm file, or a field.
#pragma once

#include "app/cli/tools/tool_summary.h"
#include "app/library/jobs/transform_input.h"

namespace volmatch::app {

class TransformOutput {
 public:
  /// Throws if what is made of `input` cannot be written there, or held in memory.
  TransformOutput(Path file, const TransformInput& input, const CommonOptions& common);

  /// Composes it first, for a field.
  void write(const Transform& transform, ToolSummary& summary) const;

 private:
  Path file_;
  LengthUnit unit_;
  std::optional<Grid> grid_;
  Client client_;
  io::WriteOptions writing_;
};

}  // namespace volmatch::app
