#include "app/cli/command.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <climits>

#include "core/search/match.h"

namespace volmatch::app {
namespace {

template <class T>
T parse_number(const std::string& text, const std::string& name, T low, T high) {
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size() && number >= low && number <= high) return number;
  throw UsageError(fmt::format("{}: '{}' is not a {}number from {} to {}", name, text,
                               std::is_integral_v<T> ? "whole " : "", low, high));
}

/// One number for all three, or three separated by commas or by x.
template <class T>
Vec3<T> parse_triple(const std::string& text, const std::string& name, T low, T high) {
  const auto parts = CLI::detail::split(CLI::detail::find_and_replace(CLI::detail::to_lower(text), "x", ","), ',');
  if ((parts.size() != 1 && parts.size() != 3) || text.ends_with(',')) {
    throw UsageError(fmt::format("{}: '{}' is neither one number nor three, as in 9,9,3", name, text));
  }
  Vec3<T> triple;
  for (int axis = 0; axis < 3; ++axis)
    triple[axis] = parse_number(CLI::detail::trim_copy(parts[axis % parts.size()]), name, low, high);
  return triple;
}

std::int64_t parse_size(const std::string& text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string unit = CLI::detail::to_lower(CLI::detail::trim_copy(text.substr(digits)));
  double scale = 1;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    if (digits > 0 && (unit == prefix || unit == prefix + "b" || unit == prefix + "ib")) {
      return std::int64_t(std::min(1e18, scale * parse_number(text.substr(0, digits), "--memory", 1e-6, 1e18)));
    }
    scale *= 1024;
  }
  throw UsageError(fmt::format("--memory: '{}' is not a size such as 512M or 6G", text));
}

}  // namespace

void Arguments::examples(const std::string& text) { parser_.footer("Examples:\n" + text); }

void Arguments::value(const std::string& name, const std::string& kind, const std::string& help,
                      const std::function<void(const std::string&)>& read, bool required) {
  parser_.add_option_function(name, read, help)
      ->option_text(kind.empty() ? " " : kind)
      ->group(section_)
      ->required(required || !name.starts_with('-'));
}

void Arguments::flag(const std::string& name, bool& target, const std::string& help) {
  parser_.add_flag(name, target, help)->group(section_);
}

void Arguments::path(const std::string& name, const std::string& kind, Path& target, const std::string& help) {
  const auto read = [&target, name](const std::string& text) {
    if (text.empty()) throw UsageError(name + ": the file name is empty");
    target = text;
  };
  value(name, kind, help, read, name.starts_with("-o"));
}

void Arguments::paths(const std::string& name, std::vector<Path>& target, const std::string& help) {
  const auto read = [&target](const std::vector<std::string>& names) { target.assign(names.begin(), names.end()); };
  parser_.add_option_function<std::vector<std::string>>(name, read, help)->option_text("...");
}

void Arguments::output(const std::string& kind, Path& target, const std::string& help) {
  path("-o,--output", kind, target, help);
}

void Arguments::number(const std::string& name, const std::string& kind, double& target, double low, double high,
                       const std::string& help) {
  value(name, kind, help, [=, &target](const std::string& text) { target = parse_number(text, name, low, high); });
}

void Arguments::number(const std::string& name, int& target, int low, int high, const std::string& help) {
  value(name, "N", help, [=, &target](const std::string& text) { target = parse_number(text, name, low, high); });
}

void Arguments::window(const std::string& name, std::optional<Int3>& target, const std::string& help) {
  value(name, "X,Y,Z", help, [name, &target](const std::string& text) {
    target = parse_triple(text, name, 1, kMaxWindowSide);
    check_window(*target, name);
  });
}

void Arguments::choice(const std::string& name, const std::vector<std::string>& words, const std::string& help,
                       const std::function<void(int)>& chosen) {
  value(name, "WORD", fmt::format("{}: {}", help, fmt::join(words, ", ")), [=](const std::string& text) {
    const auto found = std::find(words.begin(), words.end(), CLI::detail::to_lower(text));
    if (found == words.end())
      throw UsageError(fmt::format("{}: '{}' is not one of {}", name, text, fmt::join(words, ", ")));
    chosen(int(found - words.begin()));
  });
}

void Arguments::device_options() {
  CommonOptions& common = common_;
  section("Device");
  value("--device", "WORD", "auto (default), cpu, cuda or cuda:N", [&common](const std::string& text) {
    common.device = CLI::detail::to_lower(text);
    if (common.device.starts_with("cuda:")) {
      parse_number(common.device.substr(5), "--device cuda", 0, 9999);
    } else if (common.device != "auto" && common.device != "cpu" && common.device != "cuda") {
      throw UsageError(fmt::format("--device: '{}' is not auto, cpu, cuda or cuda:N", text));
    }
  });
  number("--max-launch-ms", "MS", common.max_launch_ms, 0.1, 1e9,
         "Longest GPU launch, for a card that drives a display (100)");
  value("--memory", "SIZE", "Most working memory on the device, such as 6G",
        [&common](const std::string& text) { common.memory = parse_size(text); });
  flag("--dry-run", common.dry_run, "Print the memory and the output size, and stop");
}

void Arguments::input_options() {
  CommonOptions& common = common_;
  section("Files");
  value("--spacing", "X,Y,Z", "Voxel size in mm, for files that give none",
        [&common](const std::string& text) { common.spacing = parse_triple(text, "--spacing", 1e-9, 1e9); });
  value("--series", "ID", "Which series of a DICOM folder",
        [&common](const std::string& text) { common.series = text; });
  value("--frame", "N", "Which frame or phase, from 0, of inputs that have several",
        [&common](const std::string& text) { common.frame = parse_number(text, "--frame", 0, INT_MAX); });
  value("--channel", "N", "Which channel or echo, likewise",
        [&common](const std::string& text) { common.channel = parse_number(text, "--channel", 0, INT_MAX); });
}

void Arguments::output_options() {
  section("Files");
  flag("--compress", common_.compress, "Compress the volumes that are written");
}

void Arguments::general_options() {
  section("General");
  number("--threads", common_.threads, 1, 4096, "CPU threads (all cores)");
  path("--json", "FILE", common_.json, "Write a summary as JSON; - is standard output");
  flag("-q,--quiet", common_.quiet, "Print only warnings and errors");
  flag("-v,--verbose", common_.verbose, "Print details");
  parser_.set_help_flag("-h,--help", "Print this help")->group(section_);
}

}  // namespace volmatch::app
