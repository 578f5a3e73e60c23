// What this program was built with, and the devices that it finds.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "app/library/jobs/job_options.h"

namespace volmatch {

nlohmann::ordered_json build_as_json(const Client& client);

/// A few lines, the first of which is "volmatch VERSION".
std::string describe_build(const nlohmann::ordered_json& build);

}  // namespace volmatch
