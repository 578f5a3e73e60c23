// What users can choose about a registration.
#pragma once

#include <optional>

#include "core/registration/refine/linear_fit.h"

namespace volmatch {

struct RegistrationSettings {
  Model model = Model::kDeformable;
  std::optional<Affine> initial{};
  float smoothness = 1;
  /// The block search's windows, in steps of each level.
  std::optional<Int3> patch{}, search{};
  int step = 1;
  bool with_confidence = false;
  std::optional<std::int64_t> memory_limit{};
};

}  // namespace volmatch
