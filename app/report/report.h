// One self-contained web page that shows whether and how a registration worked.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "app/library/registration.h"

namespace volmatch::report {

/// Names with their values, as plain text.
using Facts = std::vector<std::pair<std::string, std::string>>;

struct ReportText {
  std::string title;
  /// Shown with the verdict.
  Facts findings;
  /// Shown last.
  Facts settings;
};

/// Throws what `write_report` would for this name and place.
void check_report_output(const std::filesystem::path& path);

/// `result` has its confidence. Throws OutputError.
void write_report(const std::filesystem::path& path, const RegistrationInputs& inputs, const Registration& result,
                  const ReportText& text);

}  // namespace volmatch::report
