#include "core/available_memory.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <limits>
#include <optional>

#include "core/control_groups.h"
#include "core/errors.h"

namespace volmatch {
namespace {

constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();

/// The memory controller's files, in one version of control groups.
struct Controller {
  const char* limit;
  /// What the kernel cannot take back, unlike cached files.
  std::array<const char*, 2> held;
};

constexpr Controller kVersion1{"memory.limit_in_bytes", {"total_rss", "total_shmem"}};
constexpr Controller kVersion2{"memory.max", {"anon", "shmem"}};

std::int64_t address_space_room() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return kUnlimited;
  return std::int64_t(limit.rlim_cur) - kernel_figure("/proc/self/status", "VmSize:").value_or(0) * 1024;
}

}  // namespace

std::int64_t control_group_room(const std::filesystem::path& root) {
  std::int64_t room = kUnlimited;
  for (const auto& [folder, is_version_2] : control_groups("memory", root)) {
    const Controller& controller = is_version_2 ? kVersion2 : kVersion1;
    std::optional<std::int64_t> left = kernel_figure(folder / controller.limit);
    if (!left) continue;
    for (const char* key : controller.held) *left -= kernel_figure(folder / "memory.stat", key).value_or(0);
    room = std::min(room, *left);
  }
  return room;
}

std::int64_t available_host_memory() {
  const std::int64_t free = kernel_figure("/proc/meminfo", "MemAvailable:").value_or(kUnlimited / 1024) * 1024;
  return std::max<std::int64_t>(0, std::min({free, control_group_room(), address_space_room()}));
}

void require_host_memory(std::int64_t bytes, const std::string& purpose) {
  // Reading the kernel's files takes a twentieth of a small job, so plenty of room is trusted for a moment.
  using Clock = std::chrono::steady_clock;
  static std::atomic<std::int64_t> last_seen = 0;
  static std::atomic<Clock::time_point> trusted_until;
  if (bytes < last_seen / 16 && Clock::now() < trusted_until.load()) return;
  const std::int64_t available = last_seen = available_host_memory();
  trusted_until = Clock::now() + std::chrono::milliseconds(500);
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
