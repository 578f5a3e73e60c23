#include "core/control_groups.h"

#include <algorithm>
#include <fstream>

#include "core/geometry/vector.h"

namespace volmatch {

std::vector<ControlGroup> control_groups(const std::string& controller, const std::filesystem::path& root) {
  std::vector<ControlGroup> groups;
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string number, controllers, name;
       std::getline(lines, number, ':') && std::getline(lines, controllers, ':') && std::getline(lines, name);) {
    const bool is_version_2 = controllers.empty();
    if (!is_version_2 && (',' + controllers + ',').find(',' + controller + ',') == std::string::npos) continue;
    const std::filesystem::path mount = root / "sys/fs/cgroup" / (is_version_2 ? "" : controller);
    // A container sees its own group at the top of the mount, and the groups between are not there.
    for (auto group = std::filesystem::path(name).relative_path();; group = group.parent_path()) {
      groups.push_back({mount / group, is_version_2});
      if (group.empty()) break;
    }
  }
  return groups;
}

std::optional<std::int64_t> kernel_figure(const std::filesystem::path& path, const std::string& key) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  std::int64_t value = 0;
  return file >> value ? std::optional(value) : std::nullopt;
}

std::optional<int> cores_in_quota(const std::filesystem::path& root) {
  std::optional<int> cores;
  for (const auto& [folder, is_version_2] : control_groups("cpu", root)) {
    // With no limit, the quota is "max" in version 2, and -1 in version 1.
    std::int64_t quota = 0, period = 0;
    if (is_version_2) {
      std::ifstream(folder / "cpu.max") >> quota >> period;
    } else {
      quota = kernel_figure(folder / "cpu.cfs_quota_us").value_or(0);
      period = kernel_figure(folder / "cpu.cfs_period_us").value_or(0);
    }
    if (quota <= 0 || period <= 0) continue;
    const int own = int(divide_up(quota, period));
    cores = std::min(own, cores.value_or(own));
  }
  return cores;
}

}  // namespace volmatch
