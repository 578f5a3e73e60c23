// A registration's summary in words, for the console and for the report.
#pragma once

#include "app/library/jobs/job_options.h"
#include "app/library/jobs/summary.h"
#include "app/library/pair/pair_files.h"
#include "app/report/report.h"
#include "core/registration/pipeline.h"

namespace volmatch {

Json to_json(const Decisions& decisions);
/// The keys of the summary that say whether the volumes matched, and on what grounds.
Json describe_verdict(const Report& report, const RegistrationSettings& settings, const Client& client);
/// What the user must hear of a registration that ends with status 0.
std::vector<Message> warnings_of(const Report& report, const RegistrationSettings& settings, const PairFiles& files);

/// The verdict, and what the outputs hold if that is not what it suggests.
std::string verdict_in_words(const Json& summary);

/// Similarity, pose, displacement and Jacobian.
report::Facts findings_of(const Json& summary);

report::ReportText report_text(const Json& summary);

}  // namespace volmatch
