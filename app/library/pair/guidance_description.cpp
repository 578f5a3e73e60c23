#include "app/library/pair/guidance_description.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/library/jobs/wording.h"
#include "core/fields/pose.h"
#include "io/table/table.h"

namespace volmatch {
namespace {

/// A channel with a lower similarity gets a warning. Unrelated channels reach about a third of this limit.
constexpr double kLeastChannelSimilarity = 0.02;

Json null_if_unknown(double value) { return std::isnan(value) ? Json() : Json(value); }

Json describe_landmarks(std::size_t landmarks, const GuidanceReport& report) {
  Json json{{"count", landmarks}, {"residuals", Json::array()}, {"left_out", Json::array()}};
  Tally followed;
  for (std::size_t index = 0; index < report.landmark_misses.size(); ++index) {
    const double miss = report.landmark_misses[index];
    json["residuals"].push_back(null_if_unknown(miss));
    if (std::ranges::binary_search(report.doubted_landmarks, index)) {
      json["left_out"].push_back(index + 1);
    } else if (!std::isnan(miss)) {
      followed.add(miss);
    }
  }
  json["residual"] = followed.count > 0 ? to_json(followed) : Json();
  return json;
}

Json describe_overlaps(const LabelPair& labels, std::span<const double> overlaps) {
  constexpr double kLeastOverlap = 0.25;
  const Tally known = tally_known(overlaps);
  Json json{{"overlap", known.count > 0 ? to_json(known) : Json()}, {"apart", Json::array()}};
  for (std::size_t index = 0; index < overlaps.size(); ++index) {
    if (overlaps[index] < kLeastOverlap)
      json["apart"].push_back(std::int64_t(labels.fixed.structures()[labels.shared[index].in_fixed].label));
  }
  return json;
}

/// Names the first few numbers, and counts the rest.
std::string listed_numbers(const Json& numbers) {
  constexpr std::size_t kMostNamed = 20;
  auto named = numbers.get<std::vector<std::int64_t>>();
  named.resize(lesser(named.size(), kMostNamed));
  return fmt::format("{}{}", fmt::join(named, ", "), and_more(numbers.size() - named.size()));
}

}  // namespace

Json describe_guidance(const Guidance& guidance, const GuidanceReport& report, const PairFiles& files) {
  Json json = Json::object();
  if (!guidance.landmarks.empty()) json["landmarks"] = describe_landmarks(guidance.landmarks.size(), report);
  if (const LabelPair* labels = guidance.labels.get()) {
    json["labels"] = {{"fixed", files.fixed_labels.string()},
                      {"moving", files.moving_labels.string()},
                      {"shared", labels->shared.size()},
                      {"passed_over", labels->fixed.structures().size() + labels->moving.structures().size() -
                                          2 * labels->shared.size()}};
    json["labels"].update(describe_overlaps(*labels, report.label_overlaps));
  }
  if (guidance.bodies) {
    json["bodies"] = {
        {"labels", files.bodies.string()},
        {"count", guidance.bodies->structures().size()},
        {"placed", std::ranges::count_if(report.bodies, [](const BodyMotion& body) { return body.map.has_value(); })}};
  }
  for (const double similarity : report.channel_similarities)
    json["channels"].push_back({{"similarity", null_if_unknown(similarity)}});
  return json;
}

std::vector<Message> guidance_warnings(const Json& described, const PairFiles& files) {
  std::vector<Message> warnings;
  if (described.contains("landmarks") && !described["landmarks"]["left_out"].empty()) {
    const Json& left_out = described["landmarks"]["left_out"];
    const bool are_most = 2 * left_out.size() > described["landmarks"]["count"];
    warnings.emplace_back(fmt::format(
        "{}: neither the other landmarks nor the images bear out {} {}, counted from 1, so the fit leaves {} out{}",
        files.moving_points.string(), left_out.size() > 1 ? "landmarks" : "landmark", listed_numbers(left_out),
        left_out.size() > 1 ? "them" : "it", are_most ? ". Check that both lists are in the same order" : ""));
  }
  if (described.contains("labels") && !described["labels"]["apart"].empty()) {
    warnings.emplace_back(fmt::format("{}: the fit could not draw these labels onto their partners: {}",
                                      files.fixed_labels.string(), listed_numbers(described["labels"]["apart"])));
  }
  const Json channels = described.value("channels", Json::array());
  for (std::size_t index = 0; index < channels.size(); ++index) {
    if (const Json& similarity = channels[index]["similarity"];
        similarity.is_null() || similarity < kLeastChannelSimilarity) {
      warnings.emplace_back(fmt::format("pair of images {} of {} for {} is blank or does not match, and so had no say",
                                        index + 1, channels.size(), files.moving.filename().string()));
    }
  }
  return warnings;
}

report::Facts guidance_findings(const Json& summary) {
  report::Facts facts;
  if (const Json landmarks = summary.value("landmarks", Json()); !landmarks.is_null()) {
    const Json &residual = landmarks.at("residual"), &left_out = landmarks.at("left_out");
    facts.emplace_back(
        "Landmarks",
        (residual.is_null()
             ? "none was followed"
             : fmt::format("missed by {:.3g} {} on average, and by at most {:.3g}", residual.at("mean").get<double>(),
                           summary.at("unit").get<std::string>(), residual.at("max").get<double>())) +
            (left_out.empty() ? "" : "; left out: " + listed_numbers(left_out)));
  }
  if (const Json labels = summary.value("labels", Json()); !labels.is_null()) {
    std::string words = fmt::format("{} in both maps", labels.at("shared").get<int>());
    if (const Json& overlap = labels.at("overlap"); !overlap.is_null()) {
      words += fmt::format("; on average {:.0f}% of each ends in its partner, and at least {:.0f}%",
                           100 * overlap.at("mean").get<double>(), 100 * overlap.at("min").get<double>());
    }
    facts.emplace_back("Labels", words);
  }
  if (summary.contains("bodies")) {
    facts.emplace_back("Bodies", fmt::format("{} of {} placed", summary["bodies"].at("placed").get<int>(),
                                             summary["bodies"].at("count").get<int>()));
  }
  std::vector<std::string> similarities;
  for (const Json& channel : summary.value("channels", Json::array())) {
    const Json& similarity = channel.at("similarity");
    similarities.push_back(similarity.is_null() ? "blank" : fmt::format("{:.3f}", similarity.get<double>()));
  }
  if (!similarities.empty())
    facts.emplace_back("Channels", fmt::format("similarities {}", fmt::join(similarities, ", ")));
  return facts;
}

std::string format_body_table(const LabelMap& bodies, std::span<const BodyMotion> motions) {
  std::string text = io::csv_line({"label", "centre_x", "centre_y", "centre_z", "rotation_x", "rotation_y",
                                   "rotation_z", "translation_x", "translation_y", "translation_z", "similarity"});
  for (std::size_t index = 0; index < bodies.structures().size(); ++index) {
    const Structure& body = bodies.structures()[index];
    const BodyMotion motion = motions.empty() ? BodyMotion() : motions[index];
    io::Cells cells{fmt::format("{:.0f}", body.label)};
    const auto add = [&](Double3 triple) {
      for (int axis = 0; axis < 3; ++axis) cells.push_back(fmt::format("{:.8g}", triple[axis]));
    };
    add(body.centre);
    if (motion.map) {
      const Pose pose = pose_of(*motion.map, body.centre);
      add(pose.rotation_degrees), add(pose.translation);
    }
    cells.resize(10);
    cells.push_back(motion.similarity ? fmt::format("{:.4f}", *motion.similarity) : "");
    text += io::csv_line(cells);
  }
  return text;
}

}  // namespace volmatch
