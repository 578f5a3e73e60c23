// Whether two volumes matched.
#pragma once

#include "core/message.h"
#include "core/registration/quality/similarity.h"

namespace volmatch {

struct Verdict {
  /// About 0 for unrelated volumes and 1 for equal ones. Before is in the headers' pose.
  double similarity_before = 0, similarity_after = 0;
  /// Empty if they matched.
  Message failure{};

  bool matched() const { return failure.empty(); }
};

/// `after` is the agreement at full resolution.
Verdict judge(const ImagePair& pair, const Deformation& deformation, const Agreement& after);

}  // namespace volmatch
