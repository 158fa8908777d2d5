// Devices that ran below their clock while they had work, and whether heat or power held them back.
#pragma once

#include <span>
#include <vector>

#include "diagnose/performance/slowdown.h"
#include "model/series.h"

namespace faultline::performance {

[[nodiscard]] std::vector<Slowdown> check_clocks(std::span<const Series> series);

}  // namespace faultline::performance
