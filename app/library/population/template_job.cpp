#include "app/library/population/template_job.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/library/api/conversions.h"
#include "app/library/batch/batch_run.h"
#include "app/report/template_page.h"
#include "core/available_memory.h"
#include "io/checksum.h"
#include "io/output_file.h"

namespace volmatch {
namespace {

constexpr const char *kTemplateName = "template.nrrd", *kPageName = "report.html";

/// A member as the pair of a batch, whose map the rounds have found already.
class FinishedPair final : public PairSource {
 public:
  FinishedPair(const InputVolume& fixed, const Members& members, std::size_t member, const TemplateRounds& rounds,
               bool needs_voxels)
      : members_(members),
        member_(member),
        rounds_(rounds),
        needs_voxels_(needs_voxels),
        headers_{members.reading(), fixed, members[member].input,
                 GuideInputs({}, {}, fixed, members[member].input, members.reading(), members.reading())} {}

  const PairHeaders& headers() const override { return headers_; }
  std::int64_t bytes() const override { return needs_voxels_ ? headers_.moving.bytes() : 0; }
  std::string checksum() const override { return members_[member_].checksum; }
  void read(ReadOrder /*order*/) override {
    if (needs_voxels_) inputs_.moving = copy_of(members_.read(member_));
  }
  std::shared_ptr<const Guidance> take_guidance() override { return nullptr; }
  Registration match(Executor& executor, const RegistrationSettings& settings, const Extras& extras,
                     const Progress& /*progress*/) override {
    return rounds_.registration_of(member_, executor, settings, extras);
  }
  RegistrationInputs& inputs() override { return inputs_; }

 private:
  const Members& members_;
  std::size_t member_;
  const TemplateRounds& rounds_;
  bool needs_voxels_;
  PairHeaders headers_;
  RegistrationInputs inputs_;
};

double core_seconds_of_template(const Members& members, const RegistrationSettings& settings) {
  constexpr int kUsualRounds = 3;
  double seconds = 0;
  for (const Member& member : members.all())
    seconds += core_seconds_of(member.input.grid(), member.input.grid(), settings);
  return kUsualRounds * seconds;
}

}  // namespace

TemplateJob::TemplateJob(const std::vector<Input>& inputs, BatchRequest request, bool with_report,
                         const JobOptions& options)
    : inputs_(inputs),
      request_(std::move(request)),
      with_report_(with_report),
      options_(options),
      members_(inputs, options),
      workers_(options, core_seconds_of_template(members_, request_.settings)),
      member_of_task_(inputs.size()) {
  options_ = workers_.options();
  request_.files.fixed = request_.folder.empty() ? "the template" : in_folder(kTemplateName);
  std::vector<Path> volumes(inputs.size());
  std::ranges::transform(inputs, volumes.begin(), &Input::path);
  tasks_ = plan_template(request_, volumes, options_);
  for (const Member& member : members_.all()) {
    if (!request_.files.warped.empty()) request_.warped.check(member.input.header().type);
  }
}

Needs TemplateJob::needs() {
  const InputVolume& largest = std::ranges::max_element(members_.all(), {}, [](const Member& each) {
                                 return each.input.grid().voxels();
                               })->input;
  const Grid& grid = largest.grid();
  // A member is averaged as floats, before and after it is warped.
  return {.plan = plan_registration(workers_.first(), grid, grid, request_.settings),
          .inputs = largest.bytes() + 8 * grid.voxels(),
          .outputs = (4 + 12 * std::ssize(tasks_) / std::int64_t(std::pow(request_.settings.step, 3))) * grid.voxels(),
          .other_host = kTemplateBytesAVoxel * grid.voxels()};
}

std::string TemplateJob::dry_run() {
  check_outputs();
  return report_needs(needs(), workers_.first(), options_.client);
}

void TemplateJob::check_outputs() const {
  std::vector<Path> inputs(inputs_.size());
  std::ranges::transform(inputs_, inputs.begin(), &Input::file);
  std::vector<Path> outputs{in_folder(kTemplateName), in_folder(io::kBatchSummaryName),
                            with_report_ ? in_folder(kPageName) : Path()};
  for (const PairTask& task : tasks_) {
    if (task.folder.empty()) continue;
    std::ranges::copy(task.files.outputs(), std::back_inserter(outputs));
    outputs.push_back(task.result_file());
  }
  check_distinct_files(inputs, outputs, options_);
}

std::string TemplateJob::checksum_of_request() const {
  std::string request = tasks_[0].request;
  for (const Member& member : members_.all()) request += member.checksum;
  return io::checksum_of_text(request);
}

api::Template TemplateJob::run(const Progress& progress) {
  constexpr double kRoundsShare = 0.9;
  const Path& folder = request_.folder;
  if (!folder.empty()) io::make_folder(folder), io::check_writable(in_folder(kTemplateName));
  check_outputs();
  const Needs needed = needs();
  require_host_memory(needed.host(workers_.first()), "this template");
  workers_.start_others(request_.workers, needed, members_.size());
  members_.look(workers_);
  for (std::size_t member = 0; member < members_.size(); ++member) member_of_task_[members_[member].place] = member;

  Scratch scratch(folder, checksum_of_request());
  TemplateRounds rounds(members_, workers_, scratch, request_.settings, with_report_, options_.client);
  rounds.run(progress.part(0, kRoundsShare));
  if (!folder.empty()) {
    // Until each volume has its new field, the table must not vouch for an earlier template's.
    std::error_code ignored;
    for (const PairTask& task : tasks_) std::filesystem::remove(task.result_file(), ignored);
    std::filesystem::remove(in_folder(io::kBatchSummaryName), ignored);
    io::write_volume(in_folder(kTemplateName), *rounds.image(), options_.writing());
  }
  std::vector<api::Result> results = hand_out_fields(rounds, progress.part(kRoundsShare, 1));
  if (!folder.empty()) write_batch_summary(in_folder(io::kBatchSummaryName), tasks_, records_, /*is_final=*/false);
  if (with_report_) write_report(rounds);
  scratch.clear();
  return {to_public(rounds.image()), std::move(results), as_text(describe(rounds))};
}

std::vector<api::Result> TemplateJob::hand_out_fields(const TemplateRounds& rounds, const Progress& progress) {
  const auto lent = std::make_shared<io::LentVolume>();
  lent->volumes = {std::make_shared<ArraySource>(*rounds.image())};
  const InputVolume fixed({request_.files.fixed, lent}, Reading({}, {}));
  for (std::size_t task = 0; task < tasks_.size(); ++task) {
    if (rounds.is_used(member_of_task_[task])) continue;
    // A script that reads every field in the folder must not find one for a volume that was left out.
    for (const auto output : PairFiles::kOutputs) {
      std::error_code ignored;
      std::filesystem::remove(std::exchange(tasks_[task].files.*output, {}), ignored);
    }
  }
  const auto source = [&](std::size_t task) {
    return std::make_unique<FinishedPair>(fixed, members_, member_of_task_[task], rounds,
                                          !tasks_[task].files.warped.empty());
  };
  const auto job = [&](std::size_t task, std::unique_ptr<PairSource> pair) {
    auto made =
        std::make_unique<PairJob>(tasks_[task].files, std::move(pair), request_.settings, request_.warped, options_);
    if (request_.folder.empty() && request_.settings.model == Model::kDeformable) made->keep(GridOutput::kField);
    return made;
  };
  Client quiet = options_.client;
  quiet.note = quiet.fail = quiet.detail;
  BatchRun pairs(tasks_, request_.settings, {source, job, {}}, quiet);
  MemoryStore in_memory(tasks_.size(), options_);
  FolderStore in_files(tasks_, /*resumes=*/false, options_.client);
  pairs.run(workers_, request_.folder.empty() ? static_cast<ResultStore&>(in_memory) : in_files, {{}, progress});
  records_ = pairs.records();
  for (std::size_t task = 0; task < tasks_.size(); ++task) {
    const PairRecord& record = *records_[task];
    if (!record.has_outputs()) throw OutputError(tasks_[task].name, ": ", record.reason);
    if (!rounds.is_used(member_of_task_[task]))
      options_.client.warn({tasks_[task].listed_moving, " is left out of the template: ", record.reason});
  }
  return request_.folder.empty() ? in_memory.results() : std::vector<api::Result>();
}

Json TemplateJob::describe(const TemplateRounds& rounds) {
  const Grid& grid = rounds.image()->grid;
  Json left_out = Json::array();
  for (std::size_t task = 0; task < tasks_.size(); ++task) {
    if (!rounds.is_used(member_of_task_[task]))
      left_out.push_back({{"name", tasks_[task].name}, {"reason", records_[task]->reason}});
  }
  Json summary = new_summary(ExitStatus::kDone, {{"volumes", tasks_.size()},
                                                 {"left_out", left_out},
                                                 {"rounds", rounds.movements().size()},
                                                 {"resumed_rounds", rounds.resumed_rounds()},
                                                 {"movements", rounds.movements()},
                                                 {"size", to_json(grid.size)},
                                                 {"spacing", to_json(grid.spacing())},
                                                 {"unit", grid.unit.name()},
                                                 {"device", workers_.first().id()}});
  for (const Executor* worker : workers_.all()) summary["workers"].push_back(worker->id());
  summary["seconds"] = {{"total", total_.seconds()}};
  options_.client.note(fmt::format("Made a template of {} of {} volumes in {} rounds and {:.2f} s",
                                   tasks_.size() - left_out.size(), tasks_.size(), rounds.movements().size(),
                                   total_.seconds()));
  return summary;
}

void TemplateJob::write_report(const TemplateRounds& rounds) const {
  report::TemplatePage page{*rounds.image(), *rounds.value_spread(), rounds.shape_spread(), rounds.movements()};
  for (std::size_t task = 0; task < tasks_.size(); ++task) {
    const std::size_t member = member_of_task_[task];
    page.volumes.push_back({tasks_[task].name, rounds.is_used(member), records_[task]->similarity_after,
                            records_[task]->reason, [this, member] { return members_.read(member); }});
  }
  report::write_template_page(in_folder(kPageName), std::move(page));
}

}  // namespace volmatch
