// One self-contained web page that shows a template, how its volumes differ, and which of them fit least.
#pragma once

#include <functional>
#include <optional>

#include "app/report/report.h"
#include "core/volume.h"

namespace volmatch::report {

struct TemplatePage {
  struct Row {
    std::string name;
    bool is_used;
    double similarity;
    /// Empty if it matched.
    std::string reason;
    /// Is called only for the few that are shown.
    std::function<Volume()> read;
  };

  const Volume &image, &value_spread;
  const std::optional<Volume>& shape_spread;
  /// For each round, in voxels.
  std::vector<double> movements;
  std::vector<Row> volumes{};
};

/// Throws OutputError.
void write_template_page(const std::filesystem::path& path, TemplatePage page);

}  // namespace volmatch::report
