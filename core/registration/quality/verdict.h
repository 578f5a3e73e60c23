// Whether two volumes matched, and on what grounds.
#pragma once

#include <vector>

#include "core/message.h"
#include "core/registration/pose/pose.h"
#include "core/registration/quality/texture.h"

namespace volmatch {

/// A quantity that the verdict rests on. It passes if it reaches its limit.
struct Check {
  const char* name;
  double value, limit;

  bool passes() const { return value >= limit; }
};

struct Verdict {
  /// About 0 for unrelated volumes and 1 for equal ones. Before is in the headers' pose.
  double similarity_before = 0, similarity_after = 0;
  /// The share of the overlap's structure where the confidence is near 0.
  double unsupported = 0;
  std::vector<Check> checks{};
  /// Empty if they matched.
  Message failure{};

  bool matched() const { return failure.empty(); }
};

/// Sets the checks and the failure.
Verdict judge(const ImagePair& pair, const FoundPose& pose, const TextureAgreement& measured);

}  // namespace volmatch
