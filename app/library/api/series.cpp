#include "volmatch/series.h"

#include <set>

#include "app/library/api/conversions.h"
#include "app/library/api/entry.h"
#include "app/library/api/sources.h"
#include "app/library/batch/batch_job.h"
#include "app/library/jobs/option_values.h"
#include "io/output_file.h"

namespace volmatch {
namespace {

/// Where a batch writes the mean of a series.
constexpr const char* kMeanReferenceName = "reference.nrrd";

struct BatchOutput {
  bool api::BatchOptions::*is_wanted;
  Path PairFiles::*file;
  const char* name;
};

constexpr BatchOutput kBatchOutputs[] = {
    {&api::BatchOptions::warped, &PairFiles::warped, kWarpedName},
    {&api::BatchOptions::inverse, &PairFiles::inverse, kInverseName},
    {&api::BatchOptions::report, &PairFiles::report, "report.html"},
    {&api::BatchOptions::confidence, &PairFiles::confidence, "confidence.nrrd"},
    {&api::BatchOptions::uncertainty, &PairFiles::uncertainty, "uncertainty.nrrd"},
    {&api::BatchOptions::uncertainty_axes, &PairFiles::uncertainty_axes, "uncertainty_axes.nrrd"},
    {&api::BatchOptions::transform, &PairFiles::transform, kLinearTransformName}};

BatchRequest batch_request_from(const api::SeriesOptions& own, const api::RegistrationOptions& given,
                                const JobOptions& options) {
  const Client& client = options.client;
  refuse_options_of_one_pair(given);
  if (own.chain && own.incremental)
    throw UsageError(client.option("incremental"), " follows the pose too; leave out ", client.option("chain"));
  BatchRequest request{PairRequest::of(given, options)};
  request.set(&PairFiles::fixed_mask, &LentVolumes::fixed_mask, to_input(given.fixed_mask, "fixed_mask", options));
  request.set(&PairFiles::moving_mask, &LentVolumes::moving_mask, to_input(given.moving_mask, "moving_mask", options));
  request.chain = own.chain;
  request.incremental = own.incremental;
  if (own.workers) request.workers = kWorkerLimits.checked(*own.workers, client.option("workers"));
  request.has_mean_reference = own.reference && std::holds_alternative<api::MeanFrame>(*own.reference);
  if (own.reference && !request.has_mean_reference)
    request.reference = kIndexLimits.checked(std::get<int>(*own.reference), client.option("reference"));
  if (request.has_mean_reference && own.incremental)
    throw UsageError(client.option("incremental"), " steps away from one frame, so ", client.option("reference"),
                     " must be a number");
  return request;
}

api::SeriesResult register_frames(const api::Volume& series, const api::SeriesOptions& own,
                                  const api::RegistrationOptions& given, const JobOptions& options,
                                  const api::ProgressListener& progress) {
  BatchRequest request = batch_request_from(own, given, options);
  const Input frames = to_input(series, "series", options);
  request.input = frames.path;
  request.lent.fixed = frames.lent;
  std::vector<GridOutput> kept;
  if (given.model == api::Model::kDeformable) kept.push_back(GridOutput::kField);
  if (std::holds_alternative<api::InMemory>(given.confidence)) kept.push_back(GridOutput::kConfidence);
  if (std::holds_alternative<api::InMemory>(given.uncertainty)) kept.push_back(GridOutput::kUncertainty);
  if (std::holds_alternative<api::InMemory>(given.uncertainty_axes)) kept.push_back(GridOutput::kUncertaintyAxes);

  BatchJob job(std::move(request), options, kept);
  job.series()->read();
  job.start_workers();
  job.prepare_reference();
  MemoryStore store(job.tasks().size(), job.options());
  job.run(store, {.of_pair = {}, .of_batch = progress});
  return {store.results(), to_public(shared(copy_of(job.series()->reference()))), job.series()->take_frames(),
          job.conclude().summary};
}

void protect_inputs_of(const BatchJob& job, std::vector<Path> outputs, const JobOptions& options) {
  std::set<Path> inputs{job.request().input};
  for (const PairTask& task : job.tasks()) {
    for (const Path& input : task.files.inputs()) inputs.insert(input);
    for (const Path& output : task.files.outputs()) outputs.push_back(output);
    outputs.push_back(task.result_file());
  }
  check_distinct_files({inputs.begin(), inputs.end()}, outputs, options);
}

void write_corrected_series(BatchJob& job, const Client& client) {
  if (std::ranges::all_of(job.pairs().records(), [](const auto& record) { return record->has_outputs(); })) {
    job.series()->write_corrected();
    client.note("Wrote " + job.corrected_file().string());
  } else {
    client.fail(job.corrected_file().string() + " is not written, because some frames failed");
  }
}

api::BatchResult run_batch(const Path& input, const Path& folder, const api::BatchOptions& own,
                           const api::RegistrationOptions& given, const JobOptions& options,
                           const api::ProgressListener& progress) {
  BatchRequest request = batch_request_from(own, given, options);
  // A later run must be able to tell whether the inputs are still the same.
  const LentVolumes& lent = request.lent;
  if (std::ranges::any_of(lent.inputs_with(request.files), [](const Input& input) { return input.lent != nullptr; }) ||
      lent.fixed_points || lent.moving_points || (lent.initial && !request.settings.initial))
    throw UsageError("the masks and the guidance of a batch must be files, and its start a file or a matrix");
  request.input = from_public(input, "the input");
  request.folder = from_public(folder, "the folder");
  if (own.field || !own.transform || given.model == api::Model::kDeformable) request.files.field = kFieldName;
  for (const BatchOutput& output : kBatchOutputs) request.files.*output.file = own.*output.is_wanted ? output.name : "";
  if (own.shard) request.shard = Shard::parse(*own.shard, options.client);
  const Path summary_file = folder / io::kBatchSummaryName;
  const Path mean_file = request.has_mean_reference ? folder / kMeanReferenceName : Path();

  BatchJob job(std::move(request), options);
  SeriesFrames* series = job.series();
  const int faults = job.pairs().announce_faults();
  if (series != nullptr && !own.dry_run) series->read();
  job.start_workers();
  if (!own.dry_run) io::make_folder(folder);
  protect_inputs_of(job, {summary_file, job.corrected_file(), mean_file}, options);
  if (own.dry_run) return {faults, job.dry_run_summary()};

  if (series != nullptr) series->check_output();
  job.prepare_reference();
  if (!mean_file.empty()) io::write_volume(mean_file, series->reference(), options.writing());
  write_batch_summary(summary_file, job.tasks(), job.pairs().records(), /*is_final=*/false);
  FolderStore store(job.tasks(), /*resumes=*/job.corrected_file().empty(), options.client);
  job.run(store, {own.pair_progress, progress});
  write_batch_summary(summary_file, job.tasks(), job.pairs().records(), /*is_final=*/true);
  if (!job.corrected_file().empty()) write_corrected_series(job, options.client);
  return job.conclude();
}

}  // namespace

api::SeriesResult api::register_series(const Volume& series, const SeriesOptions& series_options,
                                       const RegistrationOptions& options, const CommonOptions& common) {
  return entered(common, [&](const JobOptions& job) {
    return register_frames(series, series_options, options, computing_on(gpu_of(series), job), common.progress);
  });
}

api::BatchResult api::batch(const std::filesystem::path& input, const std::filesystem::path& folder,
                            const BatchOptions& batch_options, const RegistrationOptions& options,
                            const CommonOptions& common) {
  return entered(common, [&](JobOptions job) {
    job.compress |= options.compress;
    return run_batch(input, folder, batch_options, options, job, common.progress);
  });
}

}  // namespace volmatch
