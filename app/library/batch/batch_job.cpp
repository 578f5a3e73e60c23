#include "app/library/batch/batch_job.h"

#include <fmt/format.h>

namespace volmatch {

BatchJob::BatchJob(BatchRequest request, const JobOptions& options, const std::vector<GridOutput>& kept)
    : request_(std::move(request)), options_(options) {
  if (request_.folder.empty() || names_series(request_.input, options_)) series_.emplace(request_, options_);
  if ((request_.reference || request_.has_mean_reference) && !series_)
    throw UsageError(options_.client.option("reference"), " is for a 4D volume; a list names its fixed volumes");
  request_.settings.with_dense_field = !corrected_file().empty() && request_.settings.model == Model::kDeformable;
  tasks_ = series_ ? plan_series(request_, series_->count(), options_) : plan_batch(request_, options_);

  const auto source = [this](std::size_t index) {
    return series_ ? series_->source_of(int(index)) : open_pair(tasks_[index].files, options_);
  };
  const auto job = [this, kept](std::size_t index, std::unique_ptr<PairSource> volumes) {
    auto made = std::make_unique<PairJob>(tasks_[index].files, std::move(volumes), request_.settings, request_.warped,
                                          options_);
    for (const GridOutput output : kept) made->keep(output);
    return made;
  };
  const auto scan = [this](std::size_t index) {
    return series_ ? series_->scan_of(int(index))
                   : MaskedScan::read(PairHeaders::of_pair(tasks_[index].files, options_));
  };
  pairs_.emplace(tasks_, request_.settings, BatchRun::Makers{source, job, scan}, options_.client);
  options_ = workers_.emplace(options_, pairs_->core_seconds()).options();
}

void BatchJob::start_workers() {
  workers_->start_others(request_.workers, pairs_->needs(workers_->first()), pairs_->size());
}

std::string BatchJob::dry_run_summary() {
  Executor& first = workers_->first();
  Needs needs = pairs_->needs(first);
  if (series_) needs.inputs += series_->bytes();
  if (!corrected_file().empty()) needs.outputs += series_->bytes();
  return report_needs(needs, first, options_.client);
}

void BatchJob::prepare_reference() {
  if (!request_.has_mean_reference) return;
  options_.client.note("Averaging the frames");
  series_->take_mean_as_reference(workers_->first(), request_.settings);
}

void BatchJob::run(ResultStore& store, BatchRun::Listeners listeners) {
  start_seconds_ = total_.seconds();
  pairs_->run(*workers_, store, std::move(listeners));
}

api::BatchResult BatchJob::conclude() {
  int pairs = 0, failed = 0, forced = 0;
  for (const std::optional<PairRecord>& record : pairs_->records()) {
    pairs += int(record.has_value());
    failed += int(record && record->status != ExitStatus::kDone);
    forced += int(record && record->is_forced());
  }
  Json summary = new_summary(
      failed == 0 ? ExitStatus::kDone : ExitStatus::kDifferent,
      {{"pairs", pairs}, {"failed", failed}, {"skipped", pairs_->skipped()}, {"device", workers_->first().id()}});
  for (const Executor* worker : workers_->all()) summary["workers"].push_back(worker->id());
  summary.update(pairs_->totals());
  const double seconds = total_.seconds();
  summary["seconds"].update({{"start", start_seconds_}, {"total", seconds}});
  options_.client.note(fmt::format("{} of {} pairs matched, in {:.2f} s; {} were done already", pairs - failed - forced,
                                   pairs, seconds, pairs_->skipped()));
  return {failed, as_text(summary)};
}

}  // namespace volmatch
