// A registration's summary in words, for the console and for the report.
#pragma once

#include "app/library/jobs/job_options.h"
#include "app/library/jobs/summary.h"
#include "app/report/report.h"
#include "core/registration/pipeline.h"

namespace volmatch {

Json to_json(const Decisions& decisions);
Json to_json(const std::vector<Check>& checks);

/// Similarity, pose, displacement and Jacobian.
report::Facts findings_of(const Json& summary);

report::ReportText report_text(const Json& summary);

}  // namespace volmatch
