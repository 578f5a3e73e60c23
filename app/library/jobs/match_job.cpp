#include "app/library/jobs/match_job.h"

#include "app/library/jobs/option_values.h"
#include "core/available_memory.h"
#include "io/write_volume.h"

namespace volmatch {

MatchJob::MatchJob(const Input& fixed, const Input& moving, const MatchSettings& settings, const JobOptions& options)
    : settings_(settings),
      writing_(options.writing()),
      reading_(options, {fixed, moving}),
      fixed_input_(fixed, reading_),
      moving_input_(moving, reading_, fixed_input_.place()) {
  settings_.memory_limit = options.memory;
}

void MatchJob::check_outputs(const Path& field, const Path& cost) const {
  const Grid grid = fixed_input_.grid().every(settings_.step);
  for (const Path& file : {field, cost}) {
    if (!file.empty()) io::check_volume_output(file, grid);
  }
}

Needs MatchJob::host_needs() const {
  return {{}, fixed_input_.bytes() + moving_input_.bytes(), match_result_bytes(fixed_input_.grid(), settings_)};
}

Needs MatchJob::needs(const Executor& executor) const {
  Needs needs = host_needs();
  needs.plan = plan_match(executor, fixed_input_.grid(), settings_);
  return needs;
}

double MatchJob::core_seconds() const {
  constexpr double kCostsInSecond = 8e8;
  return double(fixed_input_.grid().voxels()) * double(count(settings_.windows.search)) / kCostsInSecond;
}

void MatchJob::read() {
  require_host_memory(host_needs().inputs + host_needs().outputs, "this search");
  read_both([&] { fixed_ = fixed_input_.borrow(); }, [&] { moving_ = moving_input_.borrow(); },
            fixed_input_.is_lazy() || moving_input_.is_lazy());
  seconds_.read = total_.seconds();
}

void MatchJob::compute(Executor& executor, const Progress& progress) {
  const Needs planned = needs(executor);
  require_host_memory(planned.host(executor) - planned.inputs, "this search");
  const Stopwatch clock;
  result_ = match(executor, fixed_, moving_, settings_, progress);
  seconds_.compute = clock.seconds();
  seconds_.total = total_.seconds();
  run_ = describe_run(executor);
  run_["tiles"] = planned.plan.tiles;
}

void MatchJob::write(const Path& field, const Path& cost) {
  const Stopwatch clock;
  if (!field.empty()) io::write_volume(field, result_.field, writing_);
  if (result_.cost && !cost.empty()) io::write_volume(cost, *result_.cost, writing_);
  seconds_.write = clock.seconds();
  seconds_.total = total_.seconds();
}

Json MatchJob::summary() const {
  Json summary = new_summary(ExitStatus::kDone, run_);
  summary.update({{"kernel", kKernelNames[int(result_.kernel)]},
                  {"template", to_json(settings_.windows.patch)},
                  {"search", to_json(settings_.windows.search)},
                  {"step", settings_.step},
                  {"seconds", to_json(seconds_)}});
  return summary;
}

}  // namespace volmatch
