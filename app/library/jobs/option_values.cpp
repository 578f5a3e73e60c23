#include "app/library/jobs/option_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/errors.h"
#include "core/search/match.h"
#include "io/file_names.h"

namespace volmatch {
namespace {

template <class T>
[[noreturn]] void refuse_number(const std::string& text, const Limits<T>& limits, const Message& name) {
  throw UsageError(name, fmt::format(": '{}' is not a {}number from {} to {}", text,
                                     std::is_integral_v<T> ? "whole " : "", limits.low, limits.high));
}

/// Without the blanks around each.
std::vector<std::string> split_at(const std::string& text, const char* separators) {
  std::vector<std::string> parts;
  for (std::size_t first = 0, end = 0; end != text.npos; first = end + 1) {
    end = text.find_first_of(separators, first);
    std::string& part = parts.emplace_back(text.substr(first, end - first));
    part.erase(0, part.find_first_not_of(" \t")).erase(part.find_last_not_of(" \t") + 1);
  }
  return parts;
}

}  // namespace

template <class T>
T Limits<T>::checked(T value, const Message& name) const {
  if (value >= low && value <= high) return value;
  refuse_number(fmt::to_string(value), *this, name);
}

template <class T>
T Limits<T>::parse(const std::string& text, const Message& name) const {
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size() && number >= low && number <= high) return number;
  refuse_number(text, *this, name);
}

template <class T>
Vec3<T> Limits<T>::parse_triple(const std::string& text, const Message& name) const {
  const std::vector<std::string> parts = split_at(text, ",xX");
  if (parts.size() != 1 && parts.size() != 3)
    throw UsageError(name, fmt::format(": '{}' is neither one number nor three, as in 9,9,3", text));
  Vec3<T> triple;
  for (int axis = 0; axis < 3; ++axis) triple[axis] = parse(parts[axis % parts.size()], name);
  return triple;
}

template struct Limits<int>;
template struct Limits<double>;

int parse_choice(const std::string& text, const std::vector<std::string>& words, const Message& name) {
  const auto found = std::ranges::find(words, io::lower_case(text));
  if (found != words.end()) return int(found - words.begin());
  throw UsageError(name, fmt::format(": '{}' is not one of {}", text, fmt::join(words, ", ")));
}

std::string parse_device(const std::string& text) {
  std::string device = io::lower_case(text);
  if (device.starts_with("cuda:"))
    return fmt::format("cuda:{}", Limits<int>{0, 9999}.parse(device.substr(5), {Setting::kDevice, " cuda"}));
  if (device == "auto" || device == "cpu" || device == "cuda") return device;
  throw UsageError(Setting::kDevice, fmt::format(": '{}' is not auto, cpu, cuda or cuda:N", text));
}

std::int64_t parse_memory(const std::string& text) {
  constexpr Limits<double> kAmounts{1e-6, 1e18};
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string unit = io::lower_case(split_at(text.substr(digits), "")[0]);
  double scale = 1;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    if (digits > 0 && (unit == prefix || unit == prefix + "b" || unit == prefix + "ib"))
      return std::int64_t(lesser(kAmounts.high, scale * kAmounts.parse(text.substr(0, digits), Setting::kMemoryLimit)));
    scale *= 1024;
  }
  throw UsageError(Setting::kMemoryLimit, fmt::format(": '{}' is not a size such as 512M or 6G", text));
}

Int3 parse_window(const std::string& text, const std::string& name) {
  const Int3 window = Limits<int>{1, kMaxWindowSide}.parse_triple(text, name);
  check_window(window, name);
  return window;
}

Box parse_region(const std::string& text) {
  const std::vector<std::string> ranges = split_at(text, ",");
  Box region;
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<std::string> ends = split_at(ranges.size() == 3 ? ranges[axis] : "", ":");
    if (ends.size() != 2)
      throw UsageError(Setting::kRegion, fmt::format(": '{}' is not three ranges, as in 0:100,0:100,50:80", text));
    region.first[axis] = kRegionLimits.parse(ends[0], Setting::kRegion);
    region.size[axis] = kRegionLimits.parse(ends[1], Setting::kRegion) - region.first[axis];
  }
  return region;
}

}  // namespace volmatch
