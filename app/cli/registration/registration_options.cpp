#include "app/cli/registration/registration_options.h"

namespace volmatch::app {

void declare_registration_options(Arguments& arguments, api::RegistrationOptions& options) {
  arguments.section("Registration");
  arguments.number("--smoothness", "X", options.smoothness, kSmoothnessLimits, "2 is twice as stiff as the default, 1");
  arguments.number("--resolution", "L", options.resolution, kSpacingLimits,
                   "The shortest wavelength to keep, in the fixed volume's unit");
  arguments.choice("--model", options.model, kModelNames, "Where to stop");
  arguments.path("--initial", "TRANSFORM", options.initial, "Start from this linear transform or field");
  arguments.number("--max-shift", "D", options.max_shift, kMaxShiftLimits,
                   "The pose moves no point further than this from the start");
  arguments.flag("--force", options.force, "Write the whole fit even if the volumes do not match");
  arguments.number("--step", "N", options.step, kStepLimits, "Write the field only at every Nth voxel");
  arguments.window("--template", options.template_, "The block search's template, in steps of each level");
  arguments.window("--search", options.search, "The block search's window, likewise");
}

void declare_warped_options(Arguments& arguments, api::RegistrationOptions& options) {
  arguments.number("--background", "V", options.background, kBackgroundLimits,
                   "For --warped: the value outside the moving volume (air for a CT, else 0)");
  arguments.choice("--interpolation", options.interpolation, kInterpolationNames, "For --warped");
}

}  // namespace volmatch::app
