#include "app/report/template_page.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/report/middle_planes.h"
#include "core/array_ref.h"
#include "core/geometry/interpolate.h"
#include "core/value_statistics.h"
#include "io/output_file.h"
#include "report_assets.h"

namespace volmatch::report {
namespace {

constexpr int kTemplatePixels = 380, kOutlierPixels = 200;

std::string volume_pictures(const Volume& volume, ValueRange range, int pixels) {
  constexpr double kWhite = 255;
  const ArrayRef values = ArrayRef::packed(volume.memory.data(), volume.type, volume.grid.size);
  std::string html;
  for (const MiddlePlane& plane : middle_planes(volume.grid, pixels)) {
    std::vector<std::uint8_t> greys;
    for (const Double3 index : plane.indices) {
      const double value = interpolate_linear(nearest_inside(index, volume.grid.size), volume.grid.size, values);
      const double share = (value - range.low) / (range.high - range.low);
      greys.push_back(std::uint8_t(share > 0 ? kWhite * lesser(share, 1.0) : 0));
    }
    html += plane.as_image(greys);
  }
  return html;
}

std::string picture_section(const char* title, const std::string& meaning, const Volume& volume, ValueRange range,
                            const std::string& unit = "") {
  return fmt::format("<section><h2>{}</h2><p>{} Black is {:.4g}, and white {:.4g}{}.</p>{}</section>\n", title, meaning,
                     range.low, range.high, unit, volume_pictures(volume, range, kTemplatePixels));
}

std::string outcome_of(const TemplatePage::Row& row) {
  return row.is_used
             ? fmt::format("similarity {:.3f}{}{}", row.similarity, row.reason.empty() ? "" : "; forced: ", row.reason)
             : "left out: " + row.reason;
}

/// `rows` start with the worst.
std::string outlier_section(const std::vector<TemplatePage::Row>& rows) {
  constexpr std::size_t kMostShown = 12, kUsedShown = 2;
  const std::size_t left_out = std::ranges::count(rows, false, &TemplatePage::Row::is_used);
  std::string html = "<section><h2>The volumes that fit least</h2><p>Each is shown as it was given.</p>\n";
  for (const TemplatePage::Row& row :
       std::span(rows).first(std::min({left_out + kUsedShown, kMostShown, rows.size()}))) {
    const Volume volume = row.read();
    html += fmt::format("<dl>{}</dl><p>{}</p>\n", as_list({{row.name, outcome_of(row)}}),
                        volume_pictures(volume, usual_range(volume), kOutlierPixels));
  }
  return html + "</section>\n";
}

}  // namespace

void write_template_page(const std::filesystem::path& path, TemplatePage page) {
  std::ranges::stable_sort(page.volumes, {}, [](const auto& row) { return std::pair(row.is_used, row.similarity); });
  std::string sections =
      picture_section("The template", "These are its middle planes.", page.image, usual_range(page.image));
  sections += picture_section("The spread of the values", "This is their standard deviation after registration.",
                              page.value_spread, {0, usual_range(page.value_spread).high});
  if (page.shape_spread) {
    sections += picture_section("The spread of the shapes",
                                "This is how far a place lies from its mean, as a root mean square, beyond the pose.",
                                *page.shape_spread, {0, usual_range(*page.shape_spread).high},
                                " " + page.image.grid.unit.name());
  }
  Facts rows;
  for (const TemplatePage::Row& row : page.volumes) rows.emplace_back(row.name, outcome_of(row));
  const std::size_t used = std::ranges::count(page.volumes, true, &TemplatePage::Row::is_used);
  const Facts findings{{"Volumes", fmt::format("{} of {} are used", used, rows.size())},
                       {"Movement", fmt::format("{:.2f} voxel, round by round", fmt::join(page.movements, ", "))}};
  io::write_text(path, fmt::format(fmt::runtime(kTemplatePage), fmt::arg("style", kReportStyle),
                                   fmt::arg("outcome", used == rows.size() ? "matched" : "failed"),
                                   fmt::arg("verdict", used == rows.size() ? "All volumes are in the template"
                                                                           : "Some volumes were left out"),
                                   fmt::arg("findings", as_list(findings)),
                                   fmt::arg("sections", sections + outlier_section(page.volumes)),
                                   fmt::arg("volumes", as_list(rows))));
}

}  // namespace volmatch::report
