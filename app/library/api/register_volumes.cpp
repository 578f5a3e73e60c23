#include "app/library/address_of.h"
#include "app/library/api/conversions.h"
#include "app/library/api/entry.h"
#include "app/library/api/result_data.h"
#include "app/library/api/sinks.h"
#include "app/library/api/sources.h"
#include "app/library/jobs/device.h"
#include "app/library/jobs/option_values.h"
#include "app/library/pair/initial_transform.h"
#include "app/library/pair/pair_job.h"
#include "app/library/pair/pair_settings.h"
#include "core/compute/array_holder.h"

namespace volmatch {
namespace {

struct PublicOutput {
  GridOutput output;
  const char* name;
  api::Destination api::RegistrationOptions::*destination;
  Path PairFiles::*file;
};

constexpr PublicOutput kPublicOutputs[] = {
    {GridOutput::kField, "`out`", &api::RegistrationOptions::out, &PairFiles::field},
    {GridOutput::kConfidence, "`confidence`", &api::RegistrationOptions::confidence, &PairFiles::confidence},
    {GridOutput::kUncertainty, "`uncertainty`", &api::RegistrationOptions::uncertainty, &PairFiles::uncertainty}};

/// That of an output comes first, since only an input can be on another.
std::optional<int> gpu_among(const api::Volume& fixed, const api::Volume& moving,
                             const api::RegistrationOptions& given) {
  for (const PublicOutput& each : kPublicOutputs) {
    if (const std::optional<int> gpu = gpu_of(given.*each.destination)) return gpu;
  }
  return gpu_of(fixed) ? gpu_of(fixed) : gpu_of(moving);
}

Box region_from(const std::variant<api::Box, std::string>& given) {
  if (const auto* text = std::get_if<std::string>(&given)) return parse_region(*text);
  const auto checked = [](const api::Index& triple) {
    Int3 numbers;
    for (int axis = 0; axis < 3; ++axis)
      numbers[axis] = kRegionLimits.parse(std::to_string(triple[axis]), Setting::kRegion);
    return numbers;
  };
  return {checked(std::get<api::Box>(given).first), checked(std::get<api::Box>(given).size)};
}

/// Sets `initial` if that is a file.
RegistrationSettings settings_from(const api::RegistrationOptions& given, Path& initial, const JobOptions& options) {
  RegistrationSettings settings{.model = Model(given.model),
                                .force = given.force,
                                .smoothness = float(kSmoothnessLimits.checked(given.smoothness, Setting::kSmoothness)),
                                .step = kStepLimits.checked(given.step, Setting::kStep)};
  if (given.max_shift) settings.max_shift = kMaxShiftLimits.checked(*given.max_shift, Setting::kMaxShift);
  if (given.template_) settings.patch = from_public(*given.template_, Setting::kTemplate);
  if (given.search) settings.search = from_public(*given.search, Setting::kSearch);
  if (given.region) settings.region = region_from(*given.region);
  if (const auto* matrix = std::get_if<api::Matrix>(address_of(given.initial))) {
    settings.initial = from_public(*matrix, Setting::kInitialTransform);
    check_orientation(*settings.initial, Setting::kInitialTransform);
  } else if (given.initial) {
    initial = from_public(std::get<Path>(*given.initial), public_name(Setting::kInitialTransform));
  }
  return complete_settings(settings, initial, options);
}

/// Whether it is on the GPU that computes, and nothing needs it on the host.
bool stays_on_gpu(const api::Volume* volume, const api::RegistrationOptions& given, const JobOptions& options) {
  const std::optional<int> gpu = volume != nullptr ? gpu_of(*volume) : std::nullopt;
  return gpu && gpu_name(*gpu) == options.device && !given.report;
}

std::unique_ptr<PairJob> make_job(const api::Volume& fixed, const api::Volume& moving,
                                  const api::RegistrationOptions& given, const JobOptions& options,
                                  const std::stop_token& stop, ArrayHolder& holder) {
  PairFiles files;
  const RegistrationSettings settings = settings_from(given, files.initial, options);
  std::vector<Path> input_files{files.initial};
  // A mask is read where its volume is.
  const auto lend = [&](const api::Volume* volume, const api::Volume& masked, const char* role, Path& name) {
    const bool stays = stays_on_gpu(volume, given, options) && stays_on_gpu(&masked, given, options);
    const Input input = volume != nullptr ? to_input(*volume, role, options, stop, stays ? &holder : nullptr) : Input();
    name = input.path;
    if (!input.lent) input_files.push_back(name);
    return input.lent;
  };
  const LentVolumes lent{lend(&fixed, fixed, "fixed", files.fixed), lend(&moving, moving, "moving", files.moving),
                         lend(address_of(given.fixed_mask), fixed, "fixed_mask", files.fixed_mask),
                         lend(address_of(given.moving_mask), moving, "moving_mask", files.moving_mask)};
  for (const PublicOutput& each : kPublicOutputs) {
    if (const auto* file = std::get_if<Path>(&(given.*each.destination)))
      files.*each.file = from_public(*file, each.name);
  }
  if (given.report) files.report = from_public(*given.report, "`report`");

  auto job = std::make_unique<PairJob>(files, open_pair(files, options, lent), settings, WarpedOptions{}, options);
  job->stand_alone();
  job->check_outputs();
  check_distinct_files(input_files, files.outputs());
  return job;
}

api::Result conclude_job(PairJob& job, const api::RegistrationOptions& given, JobOptions options) {
  const PairHeaders& headers = job.source().headers();
  options.spacing = headers.reading.options_for(headers.moving.path(), io::Content::kImage).spacing;
  const auto data = std::make_shared<api::ResultData>();
  data->options = std::move(options);
  data->summary = as_text(job.summary());
  data->fixed_grid = job.output_grid();
  data->field_grid = job.field_grid();
  data->moving = headers.moving.place();
  data->out = given.out;
  // The caller may change its folder.
  if (auto* file = std::get_if<Path>(&data->out)) *file = std::filesystem::absolute(*file);
  data->has_region = given.region.has_value();
  Registration found = job.take_result();
  data->matched = found.verdict.matched();
  data->is_deformable = found.model == Model::kDeformable;
  data->linear = found.linear;
  if (found.field.memory.size() > 0) data->field = shared(std::move(found.field));
  if (found.confidence) data->confidence = shared(std::move(*found.confidence));
  if (found.uncertainty) data->uncertainty = shared(std::move(*found.uncertainty));
  return api::Result(data);
}

api::Result run_registration(const api::Volume& fixed, const api::Volume& moving, const api::RegistrationOptions& given,
                             const api::CommonOptions& common) {
  JobOptions options = from_public(common, gpu_among(fixed, moving, given));
  options.compress = given.compress;
  ArrayHolder holder;
  const std::unique_ptr<PairJob> job = make_job(fixed, moving, given, options, common.stop, holder);
  Call call(options, common.stop);
  holder.set_executor(call);
  if (stays_on_gpu(&fixed, given, options) || stays_on_gpu(&moving, given, options)) call.wait_for_others();
  std::vector<std::unique_ptr<VolumeSink>> sinks;
  for (const PublicOutput& each : kPublicOutputs) {
    const api::Destination& destination = given.*each.destination;
    if (std::holds_alternative<api::InMemory>(destination)) job->keep(each.output);
    sinks.push_back(open_sink(destination, job->field_grid(), components_of(each.output), each.name, call));
    if (sinks.back()) job->send(each.output, *sinks.back());
  }
  job->read();
  job->compute(call, call.progress(common.progress));
  job->write();
  return conclude_job(*job, given, options);
}

}  // namespace

api::Result api::register_volumes(const Volume& fixed, const Volume& moving, const RegistrationOptions& options,
                                  const CommonOptions& common) {
  return entered([&] { return run_registration(fixed, moving, options, common); });
}

}  // namespace volmatch
