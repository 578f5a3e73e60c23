#include "app/library/address_of.h"
#include "app/library/api/conversions.h"
#include "app/library/api/entry.h"
#include "app/library/api/pair_request.h"
#include "app/library/api/result_data.h"
#include "app/library/api/sinks.h"
#include "app/library/api/sources.h"
#include "app/library/jobs/device.h"
#include "app/library/jobs/option_values.h"
#include "app/library/pair/pair_job.h"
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
    {GridOutput::kUncertainty, "`uncertainty`", &api::RegistrationOptions::uncertainty, &PairFiles::uncertainty},
    {GridOutput::kUncertaintyAxes, "`uncertainty_axes`", &api::RegistrationOptions::uncertainty_axes,
     &PairFiles::uncertainty_axes}};

/// That of an output comes first, since only an input can be on another.
std::optional<int> gpu_among(const api::Volume& fixed, const api::Volume& moving,
                             const api::RegistrationOptions& given) {
  for (const PublicOutput& each : kPublicOutputs) {
    if (const std::optional<int> gpu = gpu_of(given.*each.destination)) return gpu;
  }
  return gpu_of(fixed) ? gpu_of(fixed) : gpu_of(moving);
}

Box region_from(const std::variant<api::Box, std::string>& given, Int3 fixed_size) {
  if (const auto* text = std::get_if<std::string>(&given)) return parse_region(*text);
  const auto checked = [](std::int64_t number) {
    return kRegionLimits.parse(std::to_string(number), Setting::kRegion);
  };
  const auto& [first, size] = std::get<api::Box>(given);
  Box region;
  for (int axis = 0; axis < 3; ++axis) {
    region.first[axis] = checked(first[axis]);
    region.size[axis] = size[axis] == api::kToTheEnd ? fixed_size[axis] - region.first[axis] : checked(size[axis]);
  }
  return region;
}

/// Throws UsageError if a buffer shares bytes with another one, or with anything that the call reads.
void check_distinct_memory(const api::Volume& fixed, const api::Volume& moving, const api::RegistrationOptions& given,
                           const HeldTransform* initial) {
  std::vector<std::pair<std::string, std::span<const std::byte>>> taken;
  const auto add_input = [&](const char* name, const api::Volume* volume) {
    if (const auto* array = std::get_if<api::Array>(volume)) taken.emplace_back(name, bytes_spanned_by(*array));
  };
  add_input("`fixed`", &fixed);
  add_input("`moving`", &moving);
  add_input("`fixed_mask`", address_of(given.fixed_mask));
  add_input("`moving_mask`", address_of(given.moving_mask));
  add_input("`bodies`", address_of(given.bodies));
  if (given.labels) add_input("`labels`", &given.labels->fixed), add_input("`labels`", &given.labels->moving);
  for (const auto& pair : given.also) add_input("`also`", &pair.fixed), add_input("`also`", &pair.moving);
  if (const HeldField* start = initial != nullptr ? initial->first_field() : nullptr; start != nullptr && start->lent)
    taken.emplace_back("`initial`", start->lent->as<std::byte>());
  for (const PublicOutput& each : kPublicOutputs) {
    const auto* buffer = std::get_if<api::Buffer>(&(given.*each.destination));
    if (buffer == nullptr) continue;
    const auto [x, y, z] = buffer->size;
    const std::span<const std::byte> own = std::as_bytes(std::span(buffer->data, x * y * z * buffer->components));
    for (const auto& [name, bytes] : taken) {
      if (std::less()(own.data(), bytes.data() + bytes.size()) && std::less()(bytes.data(), own.data() + own.size()))
        throw UsageError(each.name, " shares its memory with ", name, ", and would overwrite it. Give it its own.");
    }
    taken.emplace_back(each.name, own);
  }
}

/// A registration whose headers and outputs are checked. The arguments must outlive it.
class PairCall {
 public:
  PairCall(const api::Volume& fixed, const api::Volume& moving, const api::RegistrationOptions& given,
           const JobOptions& asked)
      : given_(given), options_(computing_on(gpu_among(fixed, moving, given), asked)) {
    options_.compress |= given.compress;
    // A folder of slices is seldom small, and its headers take long enough to start a GPU meanwhile.
    std::error_code ignored;
    if (const Path* file = std::get_if<Path>(&fixed); file != nullptr && is_directory(*file, ignored))
      device_.emplace(options_);
    PairRequest request = PairRequest::of(given, options_);
    request.set(&PairFiles::fixed, &LentVolumes::fixed, lend(&fixed, fixed, "fixed"));
    request.set(&PairFiles::moving, &LentVolumes::moving, lend(&moving, moving, "moving"));
    request.set(&PairFiles::fixed_mask, &LentVolumes::fixed_mask,
                lend(address_of(given.fixed_mask), fixed, "fixed_mask"));
    request.set(&PairFiles::moving_mask, &LentVolumes::moving_mask,
                lend(address_of(given.moving_mask), moving, "moving_mask"));
    name_outputs(request.files);
    std::unique_ptr<PairSource> source = open_pair(request.files, options_, request.lent);
    if (given.region) request.settings.region = region_from(*given.region, source->headers().fixed.grid().size);
    if (!device_) {
      const PairHeaders& headers = source->headers();
      options_ =
          on_faster_device(options_, core_seconds_of(headers.fixed.grid(), headers.moving.grid(), request.settings));
      device_.emplace(options_);
    }

    PairJob& job = job_.emplace(request.files, std::move(source), request.settings, request.warped, options_);
    job.stand_alone();
    job.check_outputs();
    check_distinct_files(request.input_files(), request.files.outputs(), options_);
    check_distinct_memory(fixed, moving, given, request.lent.initial.get());
    for (const PublicOutput& each : kPublicOutputs) {
      if (std::holds_alternative<api::InMemory>(given.*each.destination)) job.keep(each.output);
    }
  }

  std::string dry_run() { return report_needs(job_->needs(device_->get()), device_->get(), options_.client); }

  api::Result run(const api::ProgressListener& progress) {
    PairJob& job = *job_;
    if (reads_on_gpu_) {
      holder_.set_executor(device_->get());
      device_->get().wait_for_others();
    }
    for (const PublicOutput& each : kPublicOutputs) {
      const api::Destination& destination = given_.*each.destination;
      if (!is_callers_own(destination)) continue;
      sinks_.push_back(open_sink(destination, job.field_grid(), components_of(each.output), each.name, device_->get()));
      job.send(each.output, *sinks_.back());
    }
    job.read();
    Call& call = device_->get();
    job.compute(call, call.progress(progress));
    job.write();
    return take_result_of(job, field_left_in(given_.out, job.field_grid(), options_), options_);
  }

 private:
  static bool is_callers_own(const api::Destination& destination) {
    return std::holds_alternative<api::Buffer>(destination) ||
           std::holds_alternative<std::shared_ptr<api::Sink>>(destination);
  }

  /// Whether it is on the GPU that computes, and nothing needs it on the host.
  bool stays_on_gpu(const api::Volume& volume) const {
    const std::optional<int> gpu = gpu_of(volume);
    return gpu && gpu_name(*gpu) == options_.device && !given_.report && !given_.warped && given_.also.empty();
  }

  /// A mask is read where its volume is.
  Input lend(const api::Volume* volume, const api::Volume& masked, const char* role) {
    if (volume == nullptr) return {};
    const bool stays = stays_on_gpu(*volume) && stays_on_gpu(masked);
    reads_on_gpu_ |= stays;
    return to_input(*volume, role, options_, stays ? &holder_ : nullptr);
  }

  void name_outputs(PairFiles& files) const {
    for (const PublicOutput& each : kPublicOutputs) {
      if (const auto* file = std::get_if<Path>(&(given_.*each.destination)))
        files.*each.file = from_public(*file, each.name);
    }
    files.report = from_public(given_.report, "`report`");
    files.warped = from_public(given_.warped, "`warped`");
    files.inverse = from_public(given_.inverse, "`inverse`");
    files.transform = from_public(given_.transform, "`transform`");
    files.body_table = from_public(given_.body_table, "`body_table`");
    if (given_.body_table && !given_.bodies)
      throw UsageError(options_.client.option("body_table"), " needs ", Setting::kBodies);
  }

  const api::RegistrationOptions& given_;
  JobOptions options_;
  std::optional<StartingCall> device_;
  ArrayHolder holder_;
  bool reads_on_gpu_ = false;
  std::vector<std::unique_ptr<VolumeSink>> sinks_;
  std::optional<PairJob> job_;
};

}  // namespace

api::Result api::register_volumes(const Volume& fixed, const Volume& moving, const RegistrationOptions& options,
                                  const CommonOptions& common) {
  return entered(common,
                 [&](const JobOptions& job) { return PairCall(fixed, moving, options, job).run(common.progress); });
}

std::string api::dry_run(const Volume& fixed, const Volume& moving, const RegistrationOptions& options,
                         const CommonOptions& common) {
  return entered(common, [&](const JobOptions& job) { return PairCall(fixed, moving, options, job).dry_run(); });
}

}  // namespace volmatch
