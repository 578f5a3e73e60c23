#include "app/library/pair/pair_settings.h"

#include <fmt/format.h>

#include "app/library/pair/initial_transform.h"
#include "core/errors.h"

namespace volmatch {

RegistrationSettings complete_settings(RegistrationSettings settings, const std::optional<TransformArgument>& initial,
                                       const JobOptions& options) {
  settings.memory_limit = options.memory;
  if (settings.search && count(*settings.search) > kMostBlockCandidates) {
    throw UsageError(Setting::kSearch,
                     fmt::format(": at most {} candidates, such as 16,16,16; the coarse levels already reach far",
                                 kMostBlockCandidates));
  }
  if (initial) settings.initial = check_initial(*initial, Reading(options, {}));
  return settings;
}

}  // namespace volmatch
