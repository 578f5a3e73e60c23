#include "app/report/report.h"

#include <fmt/format.h>

#include "core/errors.h"
#include "io/file_names.h"
#include "io/output_file.h"
#include "io/printable.h"
#include "report_assets.h"

namespace volmatch::report {
namespace {

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : io::printable_lines(text)) {
    const bool is_markup = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    html += is_markup ? fmt::format("&#{};", int(letter)) : std::string(1, letter);
  }
  return html;
}

}  // namespace

std::string as_list(const Facts& facts) {
  std::string html;
  for (const auto& [name, value] : facts)
    html += fmt::format("<dt>{}</dt><dd>{}</dd>\n", escaped(name), escaped(value));
  return html;
}

void check_report_output(const std::filesystem::path& path) {
  if (!io::has_extension(path, {".html", ".htm"})) {
    throw UsageError(path.string() + ": the report is a web page. End the name with .html.");
  }
  io::check_writable(path);
}

void write_report(const std::filesystem::path& path, bool matched, const std::string& pictures,
                  const ReportText& text) {
  io::write_text(path, fmt::format(fmt::runtime(kReportPage), fmt::arg("title", escaped(text.title)),
                                   fmt::arg("outcome", matched ? "matched" : "failed"),
                                   fmt::arg("verdict", matched ? "The volumes matched" : "The volumes did not match"),
                                   fmt::arg("findings", as_list(text.findings)),
                                   fmt::arg("settings", as_list(text.settings)), fmt::arg("pictures", pictures),
                                   fmt::arg("style", kReportStyle), fmt::arg("script", kReportScript)));
}

}  // namespace volmatch::report
