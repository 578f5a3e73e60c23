// What this program was built with, and the devices that it finds.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace volmatch::app {

nlohmann::ordered_json build_as_json();

/// A few lines, the first of which is "volmatch VERSION". The last has no line break.
std::string describe_build();

}  // namespace volmatch::app
