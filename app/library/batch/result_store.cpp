#include "app/library/batch/result_store.h"

#include "app/library/api/result_data.h"
#include "volmatch/errors.h"

namespace volmatch {

std::optional<PairRecord> FolderStore::earlier_record(std::size_t task, const std::string& inputs) const {
  std::optional<PairRecord> record = resumes_ ? read_record(tasks_[task]) : std::nullopt;
  if (record && (record->inputs != inputs || record->outputs != checksums_of_outputs(tasks_[task].files)))
    record.reset();
  return record;
}

PairRecord FolderStore::keep(std::size_t task, PairJob& job, const std::string& inputs, const std::string& start,
                             const Json& extra) {
  return write_outputs(tasks_[task], job, inputs, start, extra);
}

PairRecord FolderStore::keep_failure(std::size_t task) {
  try {
    throw;
  } catch (const api::Cancelled&) {
    throw;
  } catch (...) {
    return write_failure(tasks_[task], current_error(), client_);
  }
}

Transform FolderStore::field_of(std::size_t task) const {
  return Transform(io::read_volume(tasks_[task].files.field, {io::Content::kField}));
}

std::vector<api::Result> MemoryStore::results() const {
  std::vector<api::Result> results;
  results.reserve(results_.size());
  for (const std::optional<api::Result>& result : results_) results.push_back(*result);
  return results;
}

PairRecord MemoryStore::keep(std::size_t task, PairJob& job, const std::string& /*inputs*/,
                             const std::string& /*start*/, const Json& extra) {
  job.write();
  const Json summary = job.summary();
  PairRecord record{.status = job.status(),
                    .reason = summary.value("reason", ""),
                    .similarity_after = job.result().verdict.similarity_after,
                    .seconds = summary.at("seconds").at("compute"),
                    .linear = job.result().linear};
  results_[task] = take_result_of(job, HeldField::of_matrix(record.linear, job.field_grid()), options_, extra);
  return record;
}

Transform MemoryStore::field_of(std::size_t task) const {
  return Transform(results_[task]->transform_data()->first_field()->on_host());
}

}  // namespace volmatch
