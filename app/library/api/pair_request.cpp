#include "app/library/api/pair_request.h"

#include "app/library/api/conversions.h"
#include "app/library/api/sources.h"
#include "app/library/jobs/option_values.h"
#include "app/library/pair/pair_settings.h"

namespace volmatch {
namespace {

void take_points(const api::Points& given, const std::string& role, const Client& client, Path& name,
                 std::optional<std::vector<Double3>>& lent) {
  if (const Path* file = std::get_if<Path>(&given)) return void(name = from_public(*file, client.option("landmarks")));
  name = "the " + role + " landmarks";
  lent.emplace();
  for (const api::Point& point : std::get<std::vector<api::Point>>(given)) lent->push_back(from_public(point));
}

void take_guidance(const api::RegistrationOptions& given, const JobOptions& options, PairRequest& request) {
  PairFiles& files = request.files;
  if (given.landmarks) {
    take_points(given.landmarks->fixed, "fixed", options.client, files.fixed_points, request.lent.fixed_points);
    take_points(given.landmarks->moving, "moving", options.client, files.moving_points, request.lent.moving_points);
  }
  if (given.labels) {
    request.set(&PairFiles::fixed_labels, &LentVolumes::fixed_labels,
                to_input(given.labels->fixed, "fixed labels", options));
    request.set(&PairFiles::moving_labels, &LentVolumes::moving_labels,
                to_input(given.labels->moving, "moving labels", options));
  }
  request.set(&PairFiles::bodies, &LentVolumes::bodies, to_input(given.bodies, "bodies", options));
  for (const auto& [fixed, moving] : given.also) {
    const std::string number = std::to_string(files.also.size() / 2 + 1);
    for (const Input& input :
         {to_input(fixed, "further fixed " + number, options), to_input(moving, "further moving " + number, options)})
      files.also.push_back(input.path), request.lent.also.push_back(input.lent);
  }
  if (given.along) request.settings.along = int(*given.along);
  if (given.along && given.model != api::Model::kDeformable)
    throw UsageError(Setting::kAlong, " binds a field, and a linear model has none");
  if (given.bodies) check_bodies_can_move(request.settings);
}

void take_picks(const api::RegistrationOptions& given, const JobOptions& options, PairFiles& files) {
  if (given.moving_frame) files.moving_frame = kIndexLimits.checked(*given.moving_frame, Setting::kFrame);
  if (given.moving_channel) files.moving_channel = kIndexLimits.checked(*given.moving_channel, Setting::kChannel);
  files.all_channels = given.all_channels;
  if (given.all_channels && (options.channel || given.moving_channel))
    throw UsageError(Setting::kChannel, " is either all or a number");
}

}  // namespace

void refuse_options_of_one_pair(const api::RegistrationOptions& given) {
  const auto is_a_place = [](const api::Destination& destination) {
    return !std::holds_alternative<api::Nowhere>(destination) && !std::holds_alternative<api::InMemory>(destination);
  };
  if (given.region) throw UsageError(Setting::kRegion, " is for one pair, and not for a series, a batch or a template");
  if (is_a_place(given.out) || is_a_place(given.confidence) || is_a_place(given.uncertainty) ||
      is_a_place(given.uncertainty_axes) || given.report || given.warped || given.inverse || given.transform ||
      given.body_table) {
    throw UsageError("a series, a batch or a template has many results, so no output can be one file or one array");
  }
}

void check_bodies_can_move(const RegistrationSettings& settings) {
  if (settings.model != Model::kDeformable)
    throw UsageError(Setting::kBodies, " move each by itself, which a linear model cannot");
  if (settings.along) throw UsageError(Setting::kBodies, " turn, which they cannot with ", Setting::kAlong);
}

PairRequest PairRequest::of(const api::RegistrationOptions& given, const JobOptions& options) {
  const Client& client = options.client;
  PairRequest request{.warped = from_public(given.background, given.interpolation)};
  RegistrationSettings& settings = request.settings;
  settings.model = Model(given.model);
  settings.force = given.force;
  settings.smoothness = float(kSmoothnessLimits.checked(given.smoothness, Setting::kSmoothness));
  settings.step = kStepLimits.checked(given.step, Setting::kStep);
  if (given.max_shift) settings.max_shift = kMaxShiftLimits.checked(*given.max_shift, Setting::kMaxShift);
  if (given.resolution) {
    settings.resolution = kSpacingLimits.checked(*given.resolution, Setting::kResolution);
    if (settings.model != Model::kDeformable)
      throw UsageError(Setting::kResolution, " is that of a field, and a linear model has none");
  }
  if (given.template_) settings.patch = from_public(*given.template_, client.option("template"));
  if (given.search) settings.search = from_public(*given.search, client.option("search"));
  if (given.initial) {
    const TransformArgument initial = to_argument(*given.initial, client.option("initial"));
    if (const Path* file = std::get_if<Path>(&initial)) request.files.initial = *file;
    if (const auto* held = std::get_if<1>(&initial)) request.lent.initial = *held;
  }
  take_guidance(given, options, request);
  take_picks(given, options, request.files);
  settings = complete_settings(settings, initial_among(request.files, request.lent), options);
  return request;
}

std::vector<Path> PairRequest::input_files() const {
  const HeldField* start = lent.initial ? lent.initial->first_field() : nullptr;
  std::vector<Path> read{start != nullptr ? start->file : files.initial,
                         lent.fixed_points ? Path() : files.fixed_points,
                         lent.moving_points ? Path() : files.moving_points};
  for (const Input& input : lent.inputs_with(files)) read.push_back(input.file());
  return read;
}

}  // namespace volmatch
