#include "app/library/jobs/wording.h"

#include <algorithm>

namespace volmatch {
namespace {

const char* keyword_of(Setting setting) {
  // clang-format off
  switch (setting) {
    case Setting::kSpacing: return "spacing";
    case Setting::kSeries: return "series";
    case Setting::kFrame: return "frame";
    case Setting::kChannel: return "channel";
    case Setting::kCompression: return "compress";
    case Setting::kMemoryLimit: return "memory";
    case Setting::kDevice: case Setting::kCpuDevice: return "device";
    case Setting::kLaunchLimit: return "max_launch_ms";
    case Setting::kInitialTransform: return "initial";
    case Setting::kStep: return "step";
    case Setting::kRegion: return "region";
    case Setting::kTemplate: return "template";
    case Setting::kSearch: return "search";
    case Setting::kSmoothness: return "smoothness";
    case Setting::kMaxShift: return "max_shift";
    case Setting::kBackground: return "background";
    case Setting::kThreads: return "threads";
    case Setting::kForce: return "force";
    case Setting::kResolution: return "resolution";
    case Setting::kLandmarks: return "landmarks";
    case Setting::kLabels: return "labels";
    case Setting::kBodies: return "bodies";
    case Setting::kAlong: return "along";
    case Setting::kAlso: return "also";
  }
  // clang-format on
  return "option";
}

}  // namespace

std::string option_name(std::string keyword, Wording wording) {
  if (wording == Wording::kKeywords) return "`" + keyword + "`";
  std::ranges::replace(keyword, '_', '-');
  return "--" + keyword;
}

std::string and_more(std::size_t left_out) { return left_out > 0 ? fmt::format(" and {} more", left_out) : ""; }

std::string worded(const Message& message, Wording wording) {
  return message.worded([wording](Setting setting) -> std::string {
    if (setting != Setting::kCpuDevice) return option_name(keyword_of(setting), wording);
    return wording == Wording::kKeywords ? "`device=\"cpu\"`" : "--device cpu";
  });
}

}  // namespace volmatch
