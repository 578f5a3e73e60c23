// A template, from the headers of its volumes to its files or results.
#pragma once

#include "app/library/batch/batch_plan.h"
#include "app/library/batch/batch_summary.h"
#include "app/library/population/template_rounds.h"
#include "volmatch/template.h"

namespace volmatch {

class TemplateJob {
 public:
  /// Reads all headers. The request's files are the outputs in each volume's folder.
  TemplateJob(const std::vector<Input>& inputs, BatchRequest request, bool with_report, const JobOptions& options);

  std::string dry_run();
  api::Template run(const Progress& progress);

 private:
  /// Of one pair, and of the template beside it.
  Needs needs();
  void check_outputs() const;
  std::string checksum_of_request() const;
  /// Gives each volume its field, as a batch would.
  std::vector<api::Result> hand_out_fields(const TemplateRounds& rounds, const Progress& progress);
  Json describe(const TemplateRounds& rounds);
  void write_report(const TemplateRounds& rounds) const;
  Path in_folder(std::string_view name) const { return request_.folder.empty() ? Path() : request_.folder / name; }

  Stopwatch total_;
  std::vector<Input> inputs_;
  BatchRequest request_;
  bool with_report_;
  JobOptions options_;
  Members members_;
  Workers workers_;
  /// These three are in the order of the inputs.
  std::vector<PairTask> tasks_;
  std::vector<std::size_t> member_of_task_;
  Records records_;
};

}  // namespace volmatch
