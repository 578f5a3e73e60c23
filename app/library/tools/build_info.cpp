#include "app/library/tools/build_info.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/available_memory.h"
#include "core/compute/cpu/cpu_executor.h"
#include "core/errors.h"
#include "cuda/cuda_executor.h"

namespace volmatch {

nlohmann::ordered_json build_as_json(const Client& client) {
  nlohmann::ordered_json build{
      {"version", VOLMATCH_VERSION}, {"itk", VOLMATCH_ITK_VERSION}, {"cuda", cuda::runtime_version()}};
  build["devices"].push_back({{"id", "cpu"}, {"name", make_cpu_executor()->description()}});
  try {
    for (int index = 0; index < cuda::count_devices(); ++index) {
      const cuda::DeviceInfo gpu = cuda::describe_device(index);
      build["devices"].push_back({{"id", fmt::format("cuda:{}", index)},
                                  {"name", gpu.name},
                                  {"architecture", gpu.architecture},
                                  {"memory_bytes", gpu.memory},
                                  {"watchdog", gpu.has_watchdog}});
    }
  } catch (const DeviceError& error) {
    build["no_gpu"] = client.worded(error.message());
  }
  return build;
}

std::string describe_build(const nlohmann::ordered_json& build) {
  const auto text_of = [](const nlohmann::ordered_json& value) { return value.get<std::string>(); };
  std::string text = fmt::format("volmatch {}\nITK {}, CUDA {}", text_of(build["version"]), text_of(build["itk"]),
                                 text_of(build["cuda"]));
  for (const auto& device : build["devices"]) {
    text += fmt::format("\n{}: {}", text_of(device["id"]), text_of(device["name"]));
    if (!device.contains("watchdog")) continue;
    text += fmt::format(", {}, {}, display watchdog {}", text_of(device["architecture"]),
                        format_bytes(device["memory_bytes"].get<std::int64_t>()),
                        device["watchdog"].get<bool>() ? "active" : "off");
  }
  if (build.contains("no_gpu")) text += "\ncuda: " + text_of(build["no_gpu"]);
  return text + "\n";
}

}  // namespace volmatch
