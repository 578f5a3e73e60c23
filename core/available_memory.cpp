#include "core/available_memory.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>

#include "core/errors.h"

namespace volmatch {
namespace {

constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();

/// The number after the word `key` in a kernel file, or its first number if `key` is empty.
std::optional<std::int64_t> kernel_figure(const std::filesystem::path& path, const std::string& key = "") {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  std::int64_t value = 0;
  return file >> value ? std::optional(value) : std::nullopt;
}

/// Containers and cluster jobs are limited by their control group or by one above it.
std::int64_t control_group_room() {
  std::int64_t room = kUnlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::")) continue;
    for (std::filesystem::path group = "/sys/fs/cgroup" + line.substr(3); group != "/sys/fs";
         group = group.parent_path()) {
      if (const auto limit = kernel_figure(group / "memory.max")) {
        room = std::min(room, *limit - kernel_figure(group / "memory.stat", "anon").value_or(0));
      }
    }
  }
  return room;
}

std::int64_t address_space_room() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return kUnlimited;
  return std::int64_t(limit.rlim_cur) - kernel_figure("/proc/self/status", "VmSize:").value_or(0) * 1024;
}

}  // namespace

std::int64_t available_host_memory() {
  const std::int64_t free = kernel_figure("/proc/meminfo", "MemAvailable:").value_or(kUnlimited / 1024) * 1024;
  return std::max<std::int64_t>(0, std::min({free, control_group_room(), address_space_room()}));
}

void require_host_memory(std::int64_t bytes, const std::string& purpose) {
  const std::int64_t available = available_host_memory();
  if (bytes <= available) return;
  throw DeviceError(fmt::format("too little host memory: {} needs {}, and {} are available", purpose,
                                format_bytes(bytes), format_bytes(available)));
}

std::string format_bytes(std::int64_t bytes) {
  auto amount = double(bytes) / 1024;
  for (const char* unit : {"KiB", "MiB", "GiB"}) {
    if (amount < 1024) return fmt::format("{:.1f} {}", amount, unit);
    amount /= 1024;
  }
  return fmt::format("{:.1f} TiB", amount);
}

}  // namespace volmatch
