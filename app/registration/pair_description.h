// A registration's summary in words, for the console and for the report.
#pragma once

#include "app/summary.h"
#include "io/report/report.h"

namespace volmatch::app {

/// Similarity, displacement and Jacobian.
io::Facts findings_of(const Json& summary);

io::ReportText report_text(const Json& summary);

}  // namespace volmatch::app
