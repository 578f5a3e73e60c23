#include "app/cli/registration/registration_options.h"

#include <fmt/format.h>

#include "app/cli/tools/transform_input.h"
#include "core/volume.h"

namespace volmatch::app {

void RegistrationOptions::declare(Arguments& arguments) {
  arguments.section("Registration");
  arguments.number("--smoothness", "X", smoothness_, 0.1, 1000, "2 is twice as stiff as the default, 1");
  arguments.choice("--model", settings_.model, kModelNames, "Where to stop");
  arguments.path("--initial", "FILE.tfm", initial_, "Start from this rigid or affine transform");
  arguments.number("--step", settings_.step, 1, kMaxAxisVoxels, "Write the field only at every Nth voxel");
  arguments.window("--template", settings_.patch, "The block search's template, in steps of each level");
  arguments.window("--search", settings_.search, "The block search's window, likewise");
}

RegistrationSettings RegistrationOptions::settings(const CommonOptions& common) const {
  RegistrationSettings settings = settings_;
  settings.smoothness = float(smoothness_);
  settings.memory_limit = common.memory;
  if (settings.search && count(*settings.search) > kMostBlockCandidates) {
    throw UsageError(
        fmt::format("--search: at most {} candidates, such as 16,16,16; the coarse levels already reach far",
                    kMostBlockCandidates));
  }
  if (!initial_.empty()) {
    TransformInput input({initial_}, Path(), Reading(common, {}));
    if (!input.is_linear()) throw InputError(initial_.string(), ": it is not linear.");
    settings.initial = input.read().start();
    if (!(settings.initial->linear.determinant() > 1e-6)) {
      throw InputError(initial_.string() +
                       ": the transform mirrors or flattens space, so every field from it would fold");
    }
  }
  return settings;
}

}  // namespace volmatch::app
