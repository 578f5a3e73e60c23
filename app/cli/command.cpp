#include "app/cli/command.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "core/search/match.h"

namespace volmatch::app {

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

void Arguments::number(const std::string& name, const std::string& kind, std::optional<double>& target,
                       Limits<double> limits, const std::string& help) {
  value(name, kind, help, [=, &target](const std::string& text) { target = limits.parse(text, name); });
}

void Arguments::number(const std::string& name, int& target, Limits<int> limits, const std::string& help) {
  value(name, "N", help, [=, &target](const std::string& text) { target = limits.parse(text, name); });
}

void Arguments::window(const std::string& name, std::optional<Int3>& target, const std::string& help) {
  value(name, "X,Y,Z", help, [name, &target](const std::string& text) {
    target = Limits<int>{1, kMaxWindowSide}.parse_triple(text, name);
    check_window(*target, name);
  });
}

void Arguments::choice(const std::string& name, const std::vector<std::string>& words, const std::string& help,
                       const std::function<void(int)>& chosen) {
  value(name, "WORD", fmt::format("{}: {}", help, fmt::join(words, ", ")),
        [=](const std::string& text) { chosen(parse_choice(text, words, name)); });
}

void Arguments::device_options() {
  CommonOptions& common = common_;
  section("Device");
  value("--device", "WORD", "auto (default), cpu, cuda or cuda:N",
        [&common](const std::string& text) { common.device = parse_device(text); });
  value(
      "--max-launch-ms", "MS", "Longest GPU launch, for a card that drives a display (100)",
      [&common](const std::string& text) { common.max_launch_ms = kLaunchLimits.parse(text, Setting::kLaunchLimit); });
  value("--memory", "SIZE", "Most working memory on the device, such as 6G",
        [&common](const std::string& text) { common.memory = parse_memory(text); });
  flag("--dry-run", common.dry_run, "Print the memory and the output size, and stop");
}

void Arguments::input_options() {
  CommonOptions& common = common_;
  section("Files");
  value("--spacing", "X,Y,Z", "Voxel size in mm, for files that give none",
        [&common](const std::string& text) { common.spacing = kSpacingLimits.parse_triple(text, Setting::kSpacing); });
  value("--series", "ID", "Which series of a DICOM folder",
        [&common](const std::string& text) { common.series = text; });
  value("--frame", "N", "Which frame or phase, from 0, of inputs that have several",
        [&common](const std::string& text) { common.frame = kIndexLimits.parse(text, Setting::kFrame); });
  value("--channel", "N", "Which channel or echo, likewise",
        [&common](const std::string& text) { common.channel = kIndexLimits.parse(text, Setting::kChannel); });
}

void Arguments::output_options() {
  section("Files");
  flag("--compress", common_.compress, "Compress the volumes that are written");
  choice("--zarr-version", common_.zarr_version, {"0.4", "0.5"}, "Of OME-Zarr outputs; the first is the default");
}

void Arguments::general_options() {
  section("General");
  number("--threads", common_.threads, kThreadLimits, "CPU threads (all cores, or a container's quota)");
  path("--json", "FILE", common_.json, "Write a summary as JSON; - is standard output");
  flag("-q,--quiet", common_.quiet, "Print only warnings and errors");
  flag("-v,--verbose", common_.verbose, "Print details");
  parser_.set_help_flag("-h,--help", "Print this help")->group(section_);
}

}  // namespace volmatch::app
