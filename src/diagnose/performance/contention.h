// Processes of the job that wanted the CPU and did not get it, and who or what kept it from them.
#pragma once

#include <span>
#include <vector>

#include "diagnose/performance/slowdown.h"
#include "model/series.h"

namespace faultline::performance {

[[nodiscard]] std::vector<Slowdown> check_cpus(std::span<const Series> series);

}  // namespace faultline::performance
