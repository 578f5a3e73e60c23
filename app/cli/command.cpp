#include "app/cli/command.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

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

void Arguments::read_path(const std::string& name, const std::string& kind, const std::string& help,
                          const std::function<void(const Path&)>& read) {
  const auto checked = [read, name](const std::string& text) {
    if (text.empty()) throw UsageError(name + ": the file name is empty");
    read(text);
  };
  value(name, kind, help, checked, name.starts_with("-o"));
}

void Arguments::read_paths(const std::string& name, const std::string& help,
                           const std::function<void(const Path&)>& read) {
  const auto read_each = [read](const std::vector<std::string>& names) {
    for (const std::string& file : names) read(file);
  };
  parser_.add_option_function<std::vector<std::string>>(name, read_each, help)->option_text("...");
}

void Arguments::path_pair(const std::string& name, const std::string& kind, const std::string& help, bool repeats,
                          const std::function<void(const Path&, const Path&)>& read) {
  const auto read_each = [=](const std::vector<std::string>& files) {
    if (files.size() > 2 && !repeats) throw UsageError(name + ": give it only once");
    for (std::size_t index = 0; index + 1 < files.size(); index += 2) read(files[index], files[index + 1]);
  };
  parser_.add_option_function<std::vector<std::string>>(name, read_each, help)
      ->type_size(2)
      ->allow_extra_args(false)
      ->option_text(kind)
      ->group(section_);
}

void Arguments::window(const std::string& name, std::optional<std::array<int, 3>>& target, const std::string& help) {
  value(name, "X,Y,Z", help, [name, &target](const std::string& text) {
    const auto [x, y, z] = parse_window(text, name);
    target = {x, y, z};
  });
}

void Arguments::choice(const std::string& name, const std::vector<std::string>& words, const std::string& help,
                       const std::function<void(int)>& chosen) {
  value(name, "WORD", fmt::format("{}: {}", help, fmt::join(words, ", ")),
        [=](const std::string& text) { chosen(parse_choice(text, words, name)); });
}

void Arguments::device_options() {
  section("Device");
  text("--device", "WORD", common_.device, "auto (default), cpu, cuda or cuda:N");
  number("--max-launch-ms", "MS", common_.max_launch_ms, kLaunchLimits,
         "Longest GPU launch, for a card that drives a display (100)");
  text("--memory", "SIZE", common_.memory, "Most working memory on the device, such as 6G");
  flag("--dry-run", common_.dry_run, "Print the memory and the output size, and stop");
}

void Arguments::geometry_options() {
  section("Files");
  value("--spacing", "X,Y,Z", "Voxel size in mm, for files that give none",
        [&common = common_](const std::string& text) {
          const auto [x, y, z] = kSpacingLimits.parse_triple(text, Setting::kSpacing);
          common.spacing = {x, y, z};
        });
  text("--series", "ID", common_.series, "Which series of a DICOM folder");
}

void Arguments::input_options(api::RegistrationOptions& pair) {
  geometry_options();
  const auto read_picks = [](const std::string& text, Setting name, std::optional<int>& fixed,
                             std::optional<int>& moving) {
    const std::size_t comma = text.find(',');
    fixed = kIndexLimits.parse(text.substr(0, comma), name);
    if (comma != text.npos) moving = kIndexLimits.parse(text.substr(comma + 1), name);
  };
  value("--frame", "N[,M]", "Which frame or phase, from 0, of inputs that have several; M is the moving one's",
        [&common = common_, &pair, read_picks](const std::string& text) {
          read_picks(text, Setting::kFrame, common.frame, pair.moving_frame);
        });
  value("--channel", "N[,M]|all", "Which channel or echo, likewise; with all, every channel counts",
        [&common = common_, &pair, read_picks](const std::string& text) {
          pair.all_channels = CLI::detail::to_lower(text) == "all";
          if (!pair.all_channels) read_picks(text, Setting::kChannel, common.channel, pair.moving_channel);
        });
}

void Arguments::input_options() {
  geometry_options();
  number("--frame", "N", common_.frame, kIndexLimits, "Which frame or phase, from 0, of inputs that have several");
  number("--channel", "N", common_.channel, kIndexLimits, "Which channel or echo, likewise");
}

void Arguments::output_options() {
  section("Files");
  flag("--compress", common_.compress, "Compress the volumes that are written");
  choice("--zarr-version", common_.zarr_version, kZarrVersionNames, "Of OME-Zarr outputs; the first is the default");
}

void Arguments::general_options() {
  section("General");
  number("--threads", "N", common_.threads, kThreadLimits, "CPU threads (all cores, or a container's quota)");
  path("--json", "FILE", common_.json, "Write a summary as JSON; - is standard output");
  flag("-q,--quiet", common_.quiet, "Print only warnings and errors");
  flag("-v,--verbose", common_.verbose, "Print details");
  parser_.set_help_flag("-h,--help", "Print this help")->group(section_);
}

}  // namespace volmatch::app
