#include "app/library/api/call.h"
#include "app/library/api/conversions.h"
#include "app/library/api/entry.h"
#include "app/library/api/sources.h"
#include "app/library/jobs/match_job.h"
#include "app/library/jobs/option_values.h"
#include "volmatch/registration.h"

namespace volmatch {
namespace {

api::Matches run_match(const api::Volume& fixed, const api::Volume& moving, const api::MatchOptions& given,
                       const api::CommonOptions& common) {
  const JobOptions options = from_public(common, gpu_of(fixed) ? gpu_of(fixed) : gpu_of(moving));
  MatchSettings settings{.step = kStepLimits.checked(given.step, Setting::kStep),
                         .subvoxel = given.subvoxel,
                         .with_cost = given.cost,
                         .kernel = SearchKernel(given.kernel)};
  if (given.template_) settings.windows.patch = from_public(*given.template_, Setting::kTemplate);
  if (given.search) settings.windows.search = from_public(*given.search, Setting::kSearch);
  MatchJob job{to_input(fixed, "fixed", options, common.stop), to_input(moving, "moving", options, common.stop),
               settings, options};
  Call call(options, common.stop);
  job.read();
  job.compute(call, call.progress(common.progress));
  std::string summary = as_text(job.summary());
  MatchResult found = job.take_result();
  return {to_public(shared(std::move(found.field))),
          found.cost ? std::optional(to_public(shared(std::move(*found.cost)))) : std::nullopt, std::move(summary)};
}

}  // namespace

api::Matches api::match(const Volume& fixed, const Volume& moving, const MatchOptions& options,
                        const CommonOptions& common) {
  return entered([&] { return run_match(fixed, moving, options, common); });
}

}  // namespace volmatch
