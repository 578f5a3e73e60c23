#include "app/cli/wording.h"

namespace volmatch::app {

std::string option_of(Setting setting) {
  // clang-format off
  switch (setting) {
    case Setting::kSpacing: return "--spacing";
    case Setting::kSeries: return "--series";
    case Setting::kFrame: return "--frame";
    case Setting::kChannel: return "--channel";
    case Setting::kCompression: return "--compress";
    case Setting::kMemoryLimit: return "--memory";
    case Setting::kDevice: return "--device";
    case Setting::kCpuDevice: return "--device cpu";
    case Setting::kLaunchLimit: return "--max-launch-ms";
    case Setting::kInitialTransform: return "--initial";
    case Setting::kStep: return "--step";
    case Setting::kRegion: return "--region";
    case Setting::kTemplate: return "--template";
    case Setting::kSearch: return "--search";
    case Setting::kSmoothness: return "--smoothness";
    case Setting::kMaxShift: return "--max-shift";
    case Setting::kBackground: return "--background";
    case Setting::kThreads: return "--threads";
    case Setting::kForce: return "--force";
  }
  // clang-format on
  return "an option";
}

std::string worded(const Message& message) { return message.worded(option_of); }

}  // namespace volmatch::app
