#include "app/library/api/call.h"
#include "app/library/api/conversions.h"
#include "app/library/api/entry.h"
#include "app/library/api/sources.h"
#include "app/library/jobs/match_job.h"
#include "app/library/jobs/option_values.h"
#include "volmatch/registration.h"

namespace volmatch {
namespace {

MatchSettings match_settings_from(const api::MatchOptions& given, const Client& client) {
  MatchSettings settings{.step = kStepLimits.checked(given.step, Setting::kStep),
                         .subvoxel = given.subvoxel,
                         .with_cost = given.cost || given.cost_out,
                         .kernel = SearchKernel(given.kernel)};
  if (given.template_) settings.windows.patch = from_public(*given.template_, client.option("template"));
  if (given.search) settings.windows.search = from_public(*given.search, client.option("search"));
  return settings;
}

/// A search whose headers and outputs are checked.
class MatchCall {
 public:
  MatchCall(const api::Volume& fixed, const api::Volume& moving, const api::MatchOptions& given,
            const JobOptions& asked)
      : options_(computing_on(gpu_of(fixed) ? gpu_of(fixed) : gpu_of(moving), asked)),
        fixed_(to_input(fixed, "fixed", options_)),
        moving_(to_input(moving, "moving", options_)),
        field_file_(from_public(given.out, "`out`")),
        cost_file_(from_public(given.cost_out, "`cost_out`")),
        job_(fixed_, moving_, match_settings_from(given, options_.client), options_),
        device_(on_faster_device(options_, job_.core_seconds())) {
    check_distinct_files({fixed_.file(), moving_.file()}, {field_file_, cost_file_}, options_);
    job_.check_outputs(field_file_, cost_file_);
  }

  std::string dry_run() { return report_needs(job_.needs(device_.get()), device_.get(), options_.client); }

  api::Matches run(const api::ProgressListener& progress) {
    job_.read();
    Call& call = device_.get();
    job_.compute(call, call.progress(progress));
    job_.write(field_file_, cost_file_);
    std::string summary = as_text(job_.summary());
    MatchResult found = job_.take_result();
    return {to_public(shared(std::move(found.field))),
            found.cost ? std::optional(to_public(shared(std::move(*found.cost)))) : std::nullopt, std::move(summary)};
  }

 private:
  JobOptions options_;
  Input fixed_, moving_;
  Path field_file_, cost_file_;
  MatchJob job_;
  StartingCall device_;
};

}  // namespace

api::Matches api::match(const Volume& fixed, const Volume& moving, const MatchOptions& options,
                        const CommonOptions& common) {
  return entered(common,
                 [&](const JobOptions& job) { return MatchCall(fixed, moving, options, job).run(common.progress); });
}

std::string api::dry_run(const Volume& fixed, const Volume& moving, const MatchOptions& options,
                         const CommonOptions& common) {
  return entered(common, [&](const JobOptions& job) { return MatchCall(fixed, moving, options, job).dry_run(); });
}

}  // namespace volmatch
