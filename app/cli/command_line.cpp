#include "app/cli/command_line.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <span>

#include "app/cli/commands.h"
#include "volmatch/tools.h"

namespace volmatch::app {
namespace {

std::string list_of_commands() {
  std::string text = "Other commands, each with its own --help:\n";
  for (const CommandEntry& entry : std::span(kCommands).subspan(1))
    text += fmt::format("  {:<10}{}\n", entry.name, entry.summary);
  return text;
}

/// Without the last line break, which the parser adds.
std::string version_text() {
  std::string text;
  api::describe({}, {.print = [&](const std::string& lines) { text += lines; }, .wording = api::Wording::kCommandLine});
  text.pop_back();
  return text;
}

}  // namespace

std::unique_ptr<Command> parse_command_line(int argc, char** argv, CommonOptions& common) {
  const CommandEntry* entry = kCommands;
  for (const CommandEntry& other : std::span(kCommands).subspan(1)) {
    if (argc > 1 && std::string_view(argv[1]) == other.name) entry = &other;
  }
  const bool named = entry != kCommands;
  const std::string program = named ? fmt::format("volmatch {}", entry->name) : "volmatch";
  CLI::App parser(entry->summary, program);
  parser.set_help_flag();
  parser.get_formatter()->column_width(26);
  std::unique_ptr<Command> command = entry->make();
  Arguments arguments(parser, common);
  command->declare(arguments);
  arguments.general_options();
  parser.set_version_flag("--version", version_text, "Print the versions and the devices")->group("General");
  if (!named) parser.footer(list_of_commands() + "\n" + parser.get_footer());

  try {
    parser.parse(argc - int(named), argv + int(named));
  } catch (const CLI::Success& request) {
    parser.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}; see '{} --help'", error.what(), program));
  }
  return command;
}

}  // namespace volmatch::app
