#include "app/library/pair/pair_description.h"

#include <fmt/format.h>

#include "app/library/pair/guidance_description.h"

namespace volmatch {
namespace {

double figure(const Json& summary, const char* group, const char* key) {
  return summary.at(group).at(key).get<double>();
}

std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); }

std::string score_in_words(const Json& summary) {
  if (summary.value("signs", Json()).is_null()) return "none was needed";
  if (!summary.at("checks").contains("score"))
    return "none was needed, since the landmarks or labels agree with each other";
  const Json &signs = summary.at("signs"), &margin = signs.at("margin_over_other_poses");
  return fmt::format(
      "{:.1f}, where a match has at least 0: the texture correlates by {:.2f} with a significance of {:.1f}{}",
      summary.at("checks").at("score").at("value").get<double>(), signs.at("texture_correlation").get<double>(),
      signs.at("texture_significance").get<double>(),
      margin.is_null() ? ""
                       : fmt::format(", and the pose, turned by {:.0f} degrees, has a margin of {:.1f} over others",
                                     signs.at("turn_degrees").get<double>(), margin.get<double>()));
}

Json describe_signs(const Signs& signs) {
  return {{"texture_correlation", signs.texture.away_from_outlines.correlation},
          {"texture_significance", signs.texture.away_from_outlines.significance},
          {"significance_with_outlines", signs.texture.with_outlines.significance},
          {"margin_over_other_poses", signs.margin ? Json(*signs.margin) : Json()},
          {"turn_degrees", signs.turn_degrees}};
}

std::string uncertainty_in_words(const Json& summary) {
  if (summary.at("uncertainty").is_null()) return "unknown";
  std::string words =
      fmt::format("typically {:.2g} {}", summary.at("uncertainty").get<double>(), text_of(summary.at("unit")));
  if (const Json direction = summary.value("unmeasured_direction", Json()); !direction.is_null()) {
    words += fmt::format(". The images do not show the motion along ({:.2f})",
                         fmt::join(direction.get<std::vector<double>>(), ", "));
  }
  return words;
}

std::string resolution_in_words(const Json& summary) {
  if (summary.at("uncertainty").is_null()) return "unknown";
  if (summary.at("resolution").is_null()) return "none, since no deformation was fitted";
  return fmt::format("{:.3g} {}, the shortest wavelength that keeps 90% of its amplitude",
                     summary.at("resolution").get<double>(), text_of(summary.at("unit")));
}

}  // namespace

Json to_json(const Decisions& decisions) {
  constexpr const char* kOutcomes[] = {"start", "pose", "fit"};
  return {{"working_spacing", decisions.working_spacing},
          {"working_size", to_json(decisions.working_size)},
          {"detail", decisions.detail},
          {"noise_smoothing", decisions.noise_smoothing},
          {"fixed_background_missing", decisions.fixed_background_missing},
          {"moving_background_missing", decisions.moving_background_missing},
          {"camera_pattern_removed", decisions.camera_pattern_removed},
          {"mask_gaps_closed", decisions.mask_gaps_closed},
          {"wide_pose_search", decisions.wide_pose_search},
          {"max_shift_reached", decisions.max_shift_reached},
          {"affine_start", decisions.affine_start},
          {"block_levels", decisions.block_levels},
          {"stiffness", decisions.stiffness.most},
          {"stiffness_where_rough", lesser(decisions.stiffness.most, decisions.stiffness.where_rough)},
          {"suppleness", decisions.detail_weight},
          {"rings_removed", decisions.rings_removed},
          {"precision_fit", decisions.precision_fit},
          {"written", kOutcomes[int(decisions.outcome)]}};
}

Json describe_verdict(const Report& report, const RegistrationSettings& settings, const Client& client) {
  const Verdict& verdict = report.verdict;
  Json json{{"verdict", verdict.matched() ? "matched" : "not matched"}};
  if (!verdict.matched()) {
    const bool has_fit = report.decisions.working_spacing > 0;
    json["reason"] = client.worded(
        settings.force || !has_fit
            ? verdict.failure
            : Message(verdict.failure, ". To get the fit all the same, and judge it yourself, give ", Setting::kForce));
  }
  json["similarity"] = {{"before", verdict.similarity_before}, {"after", verdict.similarity_after}};
  json["checks"] = Json::object();
  for (const Check& check : verdict.checks)
    json["checks"][check.name] = {{"value", check.value}, {"limit", check.limit}};
  json["signs"] = verdict.signs ? describe_signs(*verdict.signs) : Json();
  json["unsupported"] = verdict.unsupported;
  if (settings.force) json["force"] = true;
  return json;
}

std::vector<Message> warnings_of(const Report& report, const RegistrationSettings& settings, const PairFiles& files) {
  std::vector<Message> warnings;
  if (settings.force && !report.verdict.matched()) {
    warnings.emplace_back(files.fixed.filename().string(), " and ", files.moving.filename().string(),
                          " did not match, and only ", Setting::kForce,
                          " lets the result pass: ", report.verdict.failure);
  }
  if (report.decisions.mask_gaps_closed) {
    warnings.emplace_back("a mask is made of pieces that are too small to match by themselves, so in the fit of ",
                          files.moving.filename().string(), " the narrow gaps between them count too");
  }
  if (report.decisions.max_shift_reached && report.verdict.matched()) {
    warnings.emplace_back("the pose of ", files.moving.filename().string(), " stopped at ", Setting::kMaxShift,
                          ", and the best one may lie further");
  }
  if (settings.resolution && report.resolution && *report.resolution > 1.01 * *settings.resolution) {
    warnings.emplace_back(Setting::kResolution, fmt::format(" is finer than the fit of {} could reach, which is {:.3g}",
                                                            files.moving.filename().string(), *report.resolution));
  }
  return warnings;
}

std::string verdict_in_words(const Json& summary) {
  const bool matched = summary.at("verdict") == "matched";
  const Json& written = summary.at("decisions").at("written");
  if (written == "pose") {
    return summary.contains("landmarks")
               ? "matched. The field follows only the landmarks, because the images did not make the volumes agree "
                 "better"
               : "matched. Only the pose is written, because deforming did not make the volumes agree clearly better";
  }
  if (matched) return "matched";
  return written == "fit" ? "not matched. The fit is written all the same, and may be wrong"
                          : "not matched. The outputs hold the start, and not the fit";
}

report::Facts findings_of(const Json& summary) {
  report::Facts facts{
      {"Similarity", fmt::format("{:.3f} before, {:.3f} after", figure(summary, "similarity", "before"),
                                 figure(summary, "similarity", "after"))},
      {"Score", score_in_words(summary)},
      {"Unsupported",
       fmt::format("{:.0f}% of the structure in the overlap", 100 * summary.at("unsupported").get<double>())},
      {"Uncertainty", uncertainty_in_words(summary)},
      {"Resolution", resolution_in_words(summary)},
      {"Pose", fmt::format("turned by {:.3f} degrees about x, y, z; centre shifted by {:.4g} {}",
                           fmt::join(summary.at("pose").at("rotation_degrees").get<std::vector<double>>(), ", "),
                           fmt::join(summary.at("pose").at("translation").get<std::vector<double>>(), ", "),
                           text_of(summary.at("unit")))},
      {"Displacement", fmt::format("{:.3g} to {:.3g} {}, mean {:.3g}", figure(summary, "displacement", "min"),
                                   figure(summary, "displacement", "max"), text_of(summary.at("unit")),
                                   figure(summary, "displacement", "mean"))},
      {"Jacobian", fmt::format("{:.3f} to {:.3f}, SDlogJ {:.3f}", figure(summary, "jacobian", "min"),
                               figure(summary, "jacobian", "max"), figure(summary, "jacobian", "sd_log"))}};
  std::ranges::move(guidance_findings(summary), std::back_inserter(facts));
  return facts;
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
                                   {"Region", "region"},
                                   {"Largest shift", "max_shift"},
                                   {"Along", "along"},
                                   {"Template", "template"},
                                   {"Search", "search"},
                                   {"Fixed mask", "fixed_mask"},
                                   {"Moving mask", "moving_mask"},
                                   {"Initial transform", "initial"},
                                   {"Tiles", "tiles"},
                                   {"Version", "version"}})};
  if (summary.at("decisions").at("written") == "pose" || summary.at("verdict") != "matched")
    text.findings.emplace(text.findings.begin(), "Verdict", verdict_in_words(summary));
  for (const auto& finding : findings_of(summary)) text.findings.push_back(finding);
  text.settings.emplace_back("Device",
                             fmt::format("{} ({})", text_of(summary.at("device")), text_of(summary.at("device_name"))));
  text.settings.emplace_back(
      "Time", fmt::format("{:.2f} s reading, {:.2f} s computing, {:.2f} s writing", figure(summary, "seconds", "read"),
                          figure(summary, "seconds", "compute"), figure(summary, "seconds", "write")));
  return text;
}

}  // namespace volmatch
