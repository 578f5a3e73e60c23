// Whether two volumes matched.
#pragma once

#include <string>

#include "core/registration/prepare/image_pair.h"

namespace volmatch {

struct Verdict {
  /// About 0 for unrelated volumes and 1 for equal ones. Before is in the headers' pose.
  double similarity_before = 0, similarity_after = 0;
  /// Empty if they matched.
  std::string failure{};

  bool matched() const { return failure.empty(); }
};

Verdict judge(const ImagePair& pair, const Deformation& deformation);

}  // namespace volmatch
