// How much host memory there is.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace volmatch {

/// What this process may still take: the least of free memory, its control group's room and its address-space limit.
std::int64_t available_host_memory();

/// What the limits of this process's control group, and of those above it, leave. `root` has proc and sys in it.
std::int64_t control_group_room(const std::filesystem::path& root = "/");

/// Throws DeviceError, naming `purpose` and both amounts, if `bytes` are not available.
void require_host_memory(std::int64_t bytes, const std::string& purpose);

/// "1.5 GiB"
std::string format_bytes(std::int64_t bytes);

}  // namespace volmatch
