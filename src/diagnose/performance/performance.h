// Judges a job that may be slow from its series: stragglers, throttled devices, contended CPUs, congested or damaged
// links, and losses that are no numbers. Pure; it compares each series with its peers and with its own past.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/event.h"
#include "model/report.h"
#include "model/series.h"

namespace faultline {

struct Performance {
  std::vector<Finding> findings;  // the weightiest first
  // `degraded`, or `healthy` if step timers show a steady job. It knows nothing of failures, which outrank it.
  std::optional<Verdict> verdict;
  std::vector<Text> notes;  // what was checked and found in order, for the report's coverage
};

// Quotes must have their node. `attributes` tell which switch a port is cabled to.
[[nodiscard]] Performance analyse_performance(std::span<const Series> series, std::span<const Attribute> attributes);

}  // namespace faultline
