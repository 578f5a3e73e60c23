#include "app/library/api/pair_request.h"

#include "app/library/api/conversions.h"
#include "app/library/api/sources.h"
#include "app/library/jobs/option_values.h"
#include "app/library/pair/pair_settings.h"

namespace volmatch {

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
  settings = complete_settings(settings, initial_among(request.files, request.lent), options);
  return request;
}

std::vector<Path> PairRequest::input_files() const {
  const HeldField* start = lent.initial ? lent.initial->first_field() : nullptr;
  return {Input(files.fixed, lent.fixed).file(), Input(files.moving, lent.moving).file(),
          Input(files.fixed_mask, lent.fixed_mask).file(), Input(files.moving_mask, lent.moving_mask).file(),
          start != nullptr ? start->file : files.initial};
}

}  // namespace volmatch
