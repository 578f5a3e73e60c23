#include "app/cli/registration/registration_options.h"

#include <fmt/format.h>

#include "app/cli/registration/initial_transform.h"
#include "core/volume.h"

namespace volmatch::app {

void RegistrationOptions::declare(Arguments& arguments) {
  arguments.section("Registration");
  arguments.number("--smoothness", "X", smoothness_, 0.1, 1000, "2 is twice as stiff as the default, 1");
  arguments.choice("--model", settings_.model, kModelNames, "Where to stop");
  arguments.path("--initial", "TRANSFORM", initial_, "Start from this linear transform or field");
  arguments.number("--max-shift", "D", max_shift_, 0, 1e12, "The pose moves no point further than this from the start");
  arguments.number("--step", settings_.step, 1, kMaxAxisVoxels, "Write the field only at every Nth voxel");
  arguments.window("--template", settings_.patch, "The block search's template, in steps of each level");
  arguments.window("--search", settings_.search, "The block search's window, likewise");
}

RegistrationSettings RegistrationOptions::settings(const CommonOptions& common) const {
  RegistrationSettings settings = settings_;
  settings.smoothness = float(smoothness_);
  if (max_shift_ >= 0) settings.max_shift = max_shift_;
  settings.memory_limit = common.memory;
  if (settings.search && count(*settings.search) > kMostBlockCandidates) {
    throw UsageError(
        fmt::format("--search: at most {} candidates, such as 16,16,16; the coarse levels already reach far",
                    kMostBlockCandidates));
  }
  if (!initial_.empty()) settings.initial = check_initial(initial_, Reading(common, {}));
  return settings;
}

}  // namespace volmatch::app
