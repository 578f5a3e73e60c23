#include "app/library/batch/batch_summary.h"

#include <fmt/format.h>

#include "io/output_file.h"
#include "io/table/table.h"

namespace volmatch {
namespace {

std::string summarise(const std::vector<PairTask>& tasks, const Records& records) {
  std::string text = io::csv_line({"name", "status", "similarity_before", "similarity", "seconds", "fixed", "moving",
                                   "reason", "rotation_x", "rotation_y", "rotation_z", "translation_x", "translation_y",
                                   "translation_z", "uncertainty", "resolution"});
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const PairTask& task = tasks[index];
    const std::optional<PairRecord> found = records[index] ? records[index] : read_record(task);
    const PairRecord record = found.value_or(PairRecord{});
    const auto figure = [&](double value) { return found && record.has_outputs() ? fmt::format("{:.4f}", value) : ""; };
    io::Cells cells{task.name,
                    found ? record.outcome() : "pending",
                    figure(record.similarity_before),
                    figure(record.similarity_after),
                    figure(record.seconds),
                    task.listed_fixed,
                    task.listed_moving,
                    record.reason};
    for (std::size_t number = 0; number < 6; ++number)
      cells.push_back(record.pose.empty() ? "" : fmt::format("{:.6g}", record.pose[number]));
    for (const std::optional<double>& length : {record.uncertainty, record.resolution})
      cells.push_back(length ? fmt::format("{:.4g}", *length) : "");
    text += io::csv_line(cells);
  }
  return text;
}

}  // namespace

void write_batch_summary(const Path& file, const std::vector<PairTask>& tasks, const Records& records, bool is_final) {
  // Cluster file systems may have no locks. Instead, each shard looks again after it has written, so that whichever
  // writes last has seen the results of all that finished before it.
  for (std::string written, text = summarise(tasks, records); text != written; text = summarise(tasks, records)) {
    io::write_text(file, text);
    written = text;
    // A shard that is only starting will write again.
    if (!is_final) return;
  }
}

}  // namespace volmatch
