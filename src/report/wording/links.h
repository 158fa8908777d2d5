// What the fabric's dumps add to the report on a job. They never change who is blamed.
#pragma once

#include "diagnose/network/job_fabric.h"
#include "model/report.h"

namespace faultline::fabric {

// For dumps with no job beside them.
[[nodiscard]] Report own_report(const JobFabric& fabric, Language language);

// Gives each culprit of a network verdict its switch, port and counters, and adds the fabric's faults on the job's
// hosts as findings.
void add_links(const JobFabric& fabric, Report& report, Language language);

}  // namespace faultline::fabric
