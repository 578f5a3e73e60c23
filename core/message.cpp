#include "core/message.h"

namespace volmatch {
namespace {

const char* plain_name(Setting setting) {
  // clang-format off
  switch (setting) {
    case Setting::kSpacing: return "the spacing setting";
    case Setting::kSeries: return "the series setting";
    case Setting::kFrame: return "the frame setting";
    case Setting::kChannel: return "the channel setting";
    case Setting::kCompression: return "compression";
    case Setting::kMemoryLimit: return "memory limit";
    case Setting::kDevice: return "device";
    case Setting::kCpuDevice: return "the CPU";
    case Setting::kLaunchLimit: return "the launch limit";
    case Setting::kInitialTransform: return "an initial transform";
    case Setting::kStep: return "the step setting";
    case Setting::kRegion: return "the region";
    case Setting::kTemplate: return "the template";
    case Setting::kSearch: return "the search window";
    case Setting::kSmoothness: return "the smoothness";
    case Setting::kMaxShift: return "the largest shift";
    case Setting::kResolution: return "the resolution";
    case Setting::kBackground: return "the background";
    case Setting::kThreads: return "the number of threads";
    case Setting::kForce: return "the force setting";
    case Setting::kLandmarks: return "the landmarks";
    case Setting::kLabels: return "the labels";
    case Setting::kBodies: return "the bodies";
    case Setting::kAlong: return "the axis setting";
    case Setting::kAlso: return "the further pair";
  }
  // clang-format on
  return "a setting";
}

}  // namespace

std::string Message::worded(const std::function<std::string(Setting)>& name_of) const {
  std::string words;
  for (const Part& part : parts_) {
    const auto* text = std::get_if<std::string>(&part);
    words += text ? *text : name_of(std::get<Setting>(part));
  }
  return words;
}

std::string Message::text() const { return worded(plain_name); }

Message Message::edited(const std::function<void(std::string&)>& edit) const {
  Message result;
  for (Part part : parts_) {
    if (auto* text = std::get_if<std::string>(&part)) edit(*text);
    result.append_part(std::move(part));
  }
  return result;
}

void Message::append_part(Part part) {
  const auto* text = std::get_if<std::string>(&part);
  auto* last_text = parts_.empty() ? nullptr : std::get_if<std::string>(&parts_.back());
  if (text && last_text) {
    *last_text += *text;
  } else if (!text || !text->empty()) {
    parts_.push_back(std::move(part));
  }
}

}  // namespace volmatch
