// What became of a registration's guidance, for the summary and the body table.
#pragma once

#include "app/library/jobs/summary.h"
#include "app/library/pair/pair_files.h"
#include "app/report/report.h"
#include "core/registration/guides/guidance.h"
#include "core/registration/report.h"

namespace volmatch {

/// The summary's keys for the kinds of guidance that were given.
Json describe_guidance(const Guidance& guidance, const GuidanceReport& report, const PairFiles& files);

std::vector<Message> guidance_warnings(const Json& described, const PairFiles& files);

/// From a summary.
report::Facts guidance_findings(const Json& summary);

/// As CSV. A body that was not placed has only its label and its centre.
std::string format_body_table(const LabelMap& bodies, std::span<const BodyMotion> motions);

}  // namespace volmatch
