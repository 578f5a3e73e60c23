#include "app/library/api/conversions.h"
#include "app/library/api/entry.h"
#include "app/library/api/result_data.h"
#include "app/library/pair/pair_description.h"
#include "app/library/pair/pair_job.h"
#include "app/report/card.h"
#include "io/transform_file.h"

namespace volmatch {
namespace {

/// For the members that take no CommonOptions. They tell the listeners of the registration.
api::CommonOptions options_of_result(const HeldTransform& map, std::stop_token stop = {}) {
  const Client client = map.found_with ? map.found_with->client : Client();
  return {
      .notes = client.note, .stop = std::move(stop), .warnings = client.warn, .wording = api::Wording(client.wording)};
}

/// Nothing if the field is gone, or would take long to fetch.
std::optional<Transform> map_to_show(const api::ResultData& result, bool is_linear) try {
  constexpr std::int64_t kMostFetchedBytes = 1 << 30;
  if (is_linear) return result.linear;
  if (result.field.fetched_bytes > kMostFetchedBytes) return std::nullopt;
  std::shared_ptr<const Volume> field = result.field.on_host();
  check_finite(*field, "the field");
  return Transform(std::move(field));
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

api::Result take_result_of(PairJob& job, HeldField elsewhere, JobOptions options, const Json& extra) {
  const PairHeaders& headers = job.source().headers();
  options.spacing = headers.reading.options_for(headers.moving.path(), io::Content::kImage).spacing;
  if (job.files().moving_frame) options.frame = job.files().moving_frame;
  if (job.files().moving_channel) options.channel = job.files().moving_channel;
  Json summary = job.summary();
  summary.update(extra);
  Registration found = job.take_result();
  api::ResultData data{
      found.verdict.matched(), as_text(summary), found.linear,
      found.field.memory.size() > 0 ? HeldField::of(shared(std::move(found.field))) : std::move(elsewhere)};
  data.body_table = job.body_table();
  if (found.confidence) data.confidence = shared(std::move(*found.confidence));
  if (found.uncertainty) data.uncertainty = shared(std::move(*found.uncertainty));
  if (found.uncertainty_axes) data.uncertainty_axes = shared(std::move(*found.uncertainty_axes));
  HeldTransform map{.name = "the result",
                    .parts = {{found.linear, job.output_grid().unit}},
                    .fixed = job.output_grid(),
                    .sets_unit = true,
                    .moving = headers.moving.place(),
                    .is_of_region = job.settings().region.has_value(),
                    .found_with = for_later_calls(std::move(options))};
  if (found.model == Model::kDeformable) map.parts[0].map = data.field;
  return {shared(std::move(map)), std::make_shared<const api::ResultData>(std::move(data))};
}

namespace api {

bool Result::matched() const { return data_->matched; }
const std::string& Result::summary() const { return data_->summary; }
const std::string& Result::body_table() const { return data_->body_table; }
Matrix Result::linear() const { return to_public(data_->linear); }
Header Result::header() const { return to_public(data_->field.grid, volmatch::PixelType::kFloat32); }

std::vector<std::pair<std::string, std::string>> Result::findings() const {
  const Json parsed = Json::parse(summary());
  report::Facts facts = findings_of(parsed);
  facts.emplace_back("Verdict", verdict_in_words(parsed));
  return facts;
}

std::string Result::html() const {
  report::Facts facts = findings();
  std::rotate(facts.begin(), facts.end() - 1, facts.end());
  if (!matched()) facts.emplace(facts.begin() + 1, "Reason", Json::parse(summary()).at("reason"));
  return entered({}, [&](const JobOptions&) {
    const std::optional<volmatch::Transform> map = map_to_show(*data_, transform_data()->is_linear());
    return report::card(facts, map ? &*map : nullptr, *transform_data()->fixed);
  });
}

Image Result::field() const {
  return entered({}, [&](const JobOptions&) { return hand_out(data_->field); });
}

std::optional<Image> Result::confidence() const {
  return data_->confidence ? std::optional(to_public(data_->confidence)) : std::nullopt;
}

std::optional<Image> Result::uncertainty() const {
  return data_->uncertainty ? std::optional(to_public(data_->uncertainty)) : std::nullopt;
}

std::optional<Image> Result::uncertainty_axes() const {
  return data_->uncertainty_axes ? std::optional(to_public(data_->uncertainty_axes)) : std::nullopt;
}

Image Result::warp(const Volume& image, const WarpOptions& options) const {
  return api::warp(image, {*this}, options, options_of_result(*transform_data(), options.stop)).image;
}

Image Result::inverse(std::stop_token stop) const {
  // As the command's --inverse, it inverts the field of a linear model too.
  HeldTransform map = *transform_data();
  map.parts[0].map = data_->field;
  const CommonOptions common = options_of_result(map, std::move(stop));
  return api::invert(Transform(shared(std::move(map))), {}, common).transform.field();
}

std::vector<Point> Result::map_points(std::span<const Point> points, bool inverse) const {
  return api::map_points(points, {*this}, inverse);
}

void Result::save(const std::filesystem::path& file, bool compress) const {
  save(file, CommonOptions{.compress = compress});
}

void Result::save(const std::filesystem::path& file, const CommonOptions& common) const {
  enter(common, [&](const JobOptions& options) {
    if (!io::names_transform_output(from_public(file, "the output"))) return write_field(data_->field, file, options);
    check_distinct_files({}, {file}, options);
    io::write_transform(file, data_->linear, data_->field.grid.unit);
  });
}

}  // namespace api
}  // namespace volmatch
