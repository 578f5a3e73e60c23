// One self-contained web page that shows whether and how a registration worked.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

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

/// The names and values of a description list, with their markup escaped.
std::string as_list(const Facts& facts);

/// Throws what `write_report` would for this name and place.
void check_report_output(const std::filesystem::path& path);

/// `pictures` are those of `pictures_as_json`. Throws OutputError.
void write_report(const std::filesystem::path& path, bool matched, const std::string& pictures, const ReportText& text);

}  // namespace volmatch::report
