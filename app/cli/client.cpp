#include "app/cli/client.h"

#include <iostream>

#include "app/cli/console.h"
#include "io/output_file.h"

namespace volmatch::app {

void connect_to_console(CommonOptions& common) {
  console::set_up(common.quiet, common.verbose);
  common.wording = api::Wording::kCommandLine;
  common.details = console::detail;
  common.notes = console::note;
  common.warnings = console::warn;
  common.failures = console::fail;
  if (common.json == "-") return;
  common.print = [](const std::string& lines) { std::cout << lines; };
  if (!common.json.empty()) common.other_outputs = {common.json};
}

api::CommonOptions showing_progress(api::CommonOptions common, const std::string& activity) {
  common.progress = console::progress(activity);
  return common;
}

ExitStatus finish_with(const CommonOptions& common, const std::string& summary, ExitStatus status) {
  if (common.json == "-") {
    std::cout << summary;
  } else if (!common.json.empty()) {
    io::write_text(common.json, summary);
  }
  return status;
}

ExitStatus finish_with(const CommonOptions& common, const std::string& summary, const Path& output) {
  console::note("Wrote " + output.string());
  return finish_with(common, summary);
}

}  // namespace volmatch::app
