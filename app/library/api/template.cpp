#include "volmatch/template.h"

#include <fmt/format.h>

#include "app/library/api/conversions.h"
#include "app/library/api/entry.h"
#include "app/library/api/sources.h"
#include "app/library/jobs/option_values.h"
#include "app/library/population/template_job.h"

namespace volmatch {
namespace {

BatchRequest template_request_from(const api::TemplateOptions& own, const api::RegistrationOptions& given,
                                   const JobOptions& options) {
  refuse_options_of_one_pair(given);
  const auto is_asked_for = [](const api::Destination& map) { return !std::holds_alternative<api::Nowhere>(map); };
  if (given.initial || given.max_shift || given.fixed_mask || given.moving_mask || given.landmarks || given.labels ||
      !given.also.empty() || given.bodies || given.along || given.moving_frame || given.moving_channel ||
      given.all_channels || is_asked_for(given.confidence) || is_asked_for(given.uncertainty) ||
      is_asked_for(given.uncertainty_axes))
    throw UsageError("a template takes no start, masks or guidance, and gives no maps of confidence or uncertainty");
  if (!own.folder && (own.warped || own.inverse || own.report))
    throw UsageError("the warped volumes, the inverses and the report of a template need a folder");
  BatchRequest request{PairRequest::of(given, options)};
  request.folder = from_public(own.folder, "the folder");
  if (own.workers) request.workers = kWorkerLimits.checked(*own.workers, options.client.option("workers"));
  if (own.folder) request.files.field = kFieldName;
  if (own.folder && given.model != api::Model::kDeformable) request.files.transform = kLinearTransformName;
  if (own.warped) request.files.warped = kWarpedName;
  if (own.inverse) request.files.inverse = kInverseName;
  return request;
}

}  // namespace

api::Template api::build_template(const std::vector<Volume>& volumes, const TemplateOptions& template_options,
                                  const RegistrationOptions& options, const CommonOptions& common) {
  return entered(common, [&](JobOptions job) {
    if (volumes.size() < 2 || volumes.size() > RunningMean::kMostVolumes)
      throw UsageError(fmt::format("a template is made of 2 to {} volumes", RunningMean::kMostVolumes));
    job.compress |= options.compress;
    BatchRequest request = template_request_from(template_options, options, job);
    std::vector<Input> inputs;
    for (const Volume& volume : volumes) {
      const std::string name = fmt::format("volume_{}", inputs.size());
      if (Input& input = inputs.emplace_back(to_input(volume, name, job)); input.lent) input.path = name;
    }
    TemplateJob call(inputs, std::move(request), template_options.report, job);
    return template_options.dry_run ? Template{{}, {}, call.dry_run()} : call.run(Progress(common.progress));
  });
}

}  // namespace volmatch
