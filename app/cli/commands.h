// Every command. Each has a file of its own.
#pragma once

#include "app/cli/command.h"

namespace volmatch::app {

std::unique_ptr<Command> make_register_command();
std::unique_ptr<Command> make_match_command();
std::unique_ptr<Command> make_warp_command();
std::unique_ptr<Command> make_points_command();
std::unique_ptr<Command> make_compose_command();
std::unique_ptr<Command> make_invert_command();
std::unique_ptr<Command> make_strain_command();
std::unique_ptr<Command> make_compare_command();
std::unique_ptr<Command> make_batch_command();
std::unique_ptr<Command> make_template_command();
std::unique_ptr<Command> make_info_command();

struct CommandEntry {
  const char* name;
  const char* summary;
  std::unique_ptr<Command> (*make)();
};

/// The first has no name: it runs when the first argument names no other.
inline constexpr CommandEntry kCommands[] = {
    {"", "Registers two 3D volumes, and writes the field u with moving(x + u(x)) = fixed(x).", make_register_command},
    {"match", "Runs the plain exhaustive SAD search.", make_match_command},
    {"warp", "Applies transforms to an image or a label map.", make_warp_command},
    {"points", "Applies transforms to points, and measures their error.", make_points_command},
    {"compose", "Writes a list of transforms as one.", make_compose_command},
    {"invert", "Writes the transform that leads back.", make_invert_command},
    {"strain", "Writes a field's strain or Jacobian determinant.", make_strain_command},
    {"compare", "Measures how two fields, images or label maps differ.", make_compare_command},
    {"batch", "Registers a list of pairs or the frames of a series, on all GPUs.", make_batch_command},
    {"template", "Builds the mean shape and appearance of a population, on all GPUs.", make_template_command},
    {"info", "Shows how files are understood or, with none, the devices and the build.", make_info_command},
};

}  // namespace volmatch::app
