#include "app/cli/registration/pair_description.h"

#include <fmt/format.h>

namespace volmatch::app {
namespace {

double figure(const Json& summary, const char* group, const char* key) {
  return summary.at(group).at(key).get<double>();
}

std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); }

}  // namespace

report::Facts findings_of(const Json& summary) {
  return {{"Similarity", fmt::format("{:.3f} before, {:.3f} after", figure(summary, "similarity", "before"),
                                     figure(summary, "similarity", "after"))},
          {"Pose", fmt::format("turned by {:.3f} degrees about x, y, z; centre shifted by {:.4g} {}",
                               fmt::join(summary.at("pose").at("rotation_degrees").get<std::vector<double>>(), ", "),
                               fmt::join(summary.at("pose").at("translation").get<std::vector<double>>(), ", "),
                               text_of(summary.at("unit")))},
          {"Displacement", fmt::format("{:.3g} to {:.3g} {}, mean {:.3g}", figure(summary, "displacement", "min"),
                                       figure(summary, "displacement", "max"), text_of(summary.at("unit")),
                                       figure(summary, "displacement", "mean"))},
          {"Jacobian",
           fmt::format("{:.3f} to {:.3f}", figure(summary, "jacobian", "min"), figure(summary, "jacobian", "max"))}};
}

report::ReportText report_text(const Json& summary) {
  const auto present = [&](const report::Facts& keys) {
    report::Facts facts;
    for (const auto& [name, key] : keys) {
      if (summary.contains(key)) facts.emplace_back(name, text_of(summary[key]));
    }
    return facts;
  };
  const auto name_of = [&](const char* key) { return Path(text_of(summary.at(key))).filename().string(); };
  report::ReportText text{fmt::format("volmatch: {} and {}", name_of("fixed"), name_of("moving")),
                          present({{"Reason", "reason"}, {"Fixed", "fixed"}, {"Moving", "moving"}}),
                          present({{"Model", "model"},
                                   {"Smoothness", "smoothness"},
                                   {"Step", "step"},
                                   {"Template", "template"},
                                   {"Search", "search"},
                                   {"Fixed mask", "fixed_mask"},
                                   {"Moving mask", "moving_mask"},
                                   {"Initial transform", "initial"},
                                   {"Tiles", "tiles"},
                                   {"Version", "version"}})};
  for (const auto& finding : findings_of(summary)) text.findings.push_back(finding);
  text.settings.emplace_back("Device",
                             fmt::format("{} ({})", text_of(summary.at("device")), text_of(summary.at("device_name"))));
  text.settings.emplace_back(
      "Time", fmt::format("{:.2f} s reading, {:.2f} s computing, {:.2f} s writing", figure(summary, "seconds", "read"),
                          figure(summary, "seconds", "compute"), figure(summary, "seconds", "write")));
  return text;
}

}  // namespace volmatch::app
