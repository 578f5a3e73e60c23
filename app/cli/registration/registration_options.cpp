#include "app/cli/registration/registration_options.h"

namespace volmatch::app {

void declare_fit_options(Arguments& arguments, api::RegistrationOptions& options) {
  arguments.section("Registration");
  arguments.number("--smoothness", "X", options.smoothness, kSmoothnessLimits, "2 is twice as stiff as the default, 1");
  arguments.number("--resolution", "L", options.resolution, kSpacingLimits,
                   "The shortest wavelength to keep, in the fixed volume's unit");
  arguments.choice("--model", options.model, kModelNames, "Where to stop");
  arguments.flag("--force", options.force, "Write the whole fit even if the volumes do not match");
  arguments.number("--step", "N", options.step, kStepLimits, "Write the field only at every Nth voxel");
}

void declare_registration_options(Arguments& arguments, api::RegistrationOptions& options) {
  declare_fit_options(arguments, options);
  arguments.path("--initial", "TRANSFORM", options.initial, "Start from this linear transform or field");
  arguments.number("--max-shift", "D", options.max_shift, kMaxShiftLimits,
                   "The search for the pose moves no point further than this from the start");
  arguments.window("--template", options.template_, "The block search's template, in steps of each level");
  arguments.window("--search", options.search, "The block search's window, likewise");
}

void declare_guidance_options(Arguments& arguments, api::RegistrationOptions& options) {
  arguments.section("Guidance");
  arguments.path_pair("--landmarks", "FIXED MOVING", "Two lists of corresponding points", false,
                      [&options](const Path& fixed, const Path& moving) {
                        options.landmarks = {fixed, moving};
                      });
  arguments.path_pair("--labels", "FIXED MOVING", "Two label maps in which equal values correspond", false,
                      [&options](const Path& fixed, const Path& moving) {
                        options.labels = {fixed, moving};
                      });
  arguments.path_pair("--also", "FIXED MOVING", "A further pair that shows the same motion; may be repeated", true,
                      [&options](const Path& fixed, const Path& moving) {
                        options.also.push_back({fixed, moving});
                      });
  arguments.path("--bodies", "LABELS", options.bodies, "Each label of the fixed volume moves as one rigid body");
  arguments.value("--along", "WORD", "Beyond the pose, move only along this axis of the fixed grid: i, j, k",
                  [&options](const std::string& text) {
                    options.along = api::Axis(parse_choice(text, kAxisNames, Setting::kAlong));
                  });
}

void declare_warped_options(Arguments& arguments, api::RegistrationOptions& options) {
  arguments.number("--background", "V", options.background, kBackgroundLimits,
                   "For --warped: the value outside the moving volume (air for a CT, else 0)");
  arguments.choice("--interpolation", options.interpolation, kInterpolationNames, "For --warped");
}

void declare_workers(Arguments& arguments, std::optional<int>& workers) {
  arguments.number("--workers", "N", workers, kWorkerLimits,
                   "Pairs that each device computes at a time (as many as keep it busy)");
}

}  // namespace volmatch::app
