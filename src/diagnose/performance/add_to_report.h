// Joins what the series show with what the logs show.
#pragma once

#include "diagnose/performance/performance.h"

namespace faultline {

// `report` is on one run. A failure keeps the lead, and these become further findings.
void add_to_report(Performance performance, Report& report);

}  // namespace faultline
