// Brings saved sweeps into the report of a job: a probed fault beside the port counters and stragglers of its node.
#pragma once

#include <span>

#include "model/probe_facts.h"
#include "model/report.h"

namespace faultline::probe {

// A sweep ran at another time than the job, so it leads the verdict only where there is no job, or where it explains
// a straggler that nothing else does, and then never with high confidence. A later sweep supersedes an earlier one.
void join_sweeps(std::span<const ProbeSweep> sweeps, Report& report);

}  // namespace faultline::probe
