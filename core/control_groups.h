// Linux's control groups, through which containers and schedulers limit a process.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace volmatch {

struct ControlGroup {
  std::filesystem::path folder;
  /// The two versions name their files differently.
  bool is_version_2 = false;
};

/// This process's groups for a controller such as "memory", and those above them. `root` has proc and sys in it.
std::vector<ControlGroup> control_groups(const std::string& controller, const std::filesystem::path& root);

/// The number after the word `key` in a kernel file, or its first number if `key` is empty.
std::optional<std::int64_t> kernel_figure(const std::filesystem::path& path, const std::string& key = "");

/// How many cores the groups' CPU quota can keep busy. Nothing if there is no quota.
std::optional<int> cores_in_quota(const std::filesystem::path& root = "/");

}  // namespace volmatch
