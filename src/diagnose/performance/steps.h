// Stragglers, job-wide slowdowns and losses that are no numbers, from what a job recorded of its steps.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "diagnose/performance/slowdown.h"
#include "model/series.h"

namespace faultline::performance {

struct StepFindings {
  std::vector<Slowdown> slowdowns;
  std::optional<Verdict> steady;  // `healthy`, if there were enough steps to judge and none of the slowdowns weighs
  std::optional<Period> observed;
};

[[nodiscard]] StepFindings check_steps(std::span<const Series> series);

}  // namespace faultline::performance
