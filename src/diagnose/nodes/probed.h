// The faults of saved sweeps, beside the port counters of their nodes. A later sweep supersedes an earlier one.
#pragma once

#include <span>
#include <vector>

#include "model/probe_facts.h"
#include "model/report.h"

namespace faultline {

struct Probed {
  Finding finding;
  const ProbeSweep* sweep = nullptr;
  bool blames = false;  // a part or a host, and not just a path

  // Whether it is of one of those machines or ports, and recent enough to tell of that time.
  [[nodiscard]] bool concerns(std::span<const Place> places, std::optional<Time> when = std::nullopt) const;
};

// The newest first. `others` may confirm them.
[[nodiscard]] std::vector<Probed> probed_faults(std::span<const ProbeSweep> sweeps, std::span<const Finding> others);

// Those of the culprits' hosts in which the sweep found no fault.
[[nodiscard]] std::vector<std::string> hosts_acquitted(const ProbeSweep& sweep, std::span<const Place> culprits);

}  // namespace faultline
