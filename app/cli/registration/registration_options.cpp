#include "app/cli/registration/registration_options.h"

#include "app/library/pair/pair_settings.h"

namespace volmatch::app {

void RegistrationOptions::declare(Arguments& arguments) {
  arguments.section("Registration");
  arguments.number("--smoothness", "X", smoothness_, kSmoothnessLimits, "2 is twice as stiff as the default, 1");
  arguments.choice("--model", settings_.model, kModelNames, "Where to stop");
  arguments.path("--initial", "TRANSFORM", initial_, "Start from this linear transform or field");
  arguments.number("--max-shift", "D", settings_.max_shift, kMaxShiftLimits,
                   "The pose moves no point further than this from the start");
  arguments.flag("--force", settings_.force, "Write the whole fit even if the volumes do not match");
  arguments.number("--step", settings_.step, kStepLimits, "Write the field only at every Nth voxel");
  arguments.window("--template", settings_.patch, "The block search's template, in steps of each level");
  arguments.window("--search", settings_.search, "The block search's window, likewise");
}

RegistrationSettings RegistrationOptions::settings(const CommonOptions& common) const {
  RegistrationSettings settings = settings_;
  if (smoothness_) settings.smoothness = float(*smoothness_);
  return complete_settings(settings, initial_, common);
}

void declare_warped_options(Arguments& arguments, WarpedOptions& options) {
  arguments.number("--background", "V", options.background, kBackgroundLimits,
                   "For --warped: the value outside the moving volume (air for a CT, else 0)");
  arguments.choice("--interpolation", options.interpolation, kInterpolationNames, "For --warped");
}

}  // namespace volmatch::app
