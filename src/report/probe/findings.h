// A probed fault in words, for the report of `probe` and that of `diagnose` alike.
#pragma once

#include <string>

#include "model/probe_units.h"
#include "model/report.h"

namespace faultline::probe {

// Without evidence.
[[nodiscard]] Finding finding_of(const ProbedFault& fault);

// "191 Mbit/s", "24 us", "1.2%".
[[nodiscard]] std::string format_value(PathMetric metric, double value);
[[nodiscard]] Text label(PathMetric metric);

}  // namespace faultline::probe
