// The faults of saved sweeps. A later sweep supersedes an earlier one.
#pragma once

#include <span>
#include <vector>

#include "model/probe_facts.h"

namespace faultline {

struct Probed {
  const ProbeSweep* sweep = nullptr;
  const ProbedFault* fault = nullptr;
  bool cleared = false;

  // A part or a host, and not just a path.
  [[nodiscard]] bool blames() const { return fault->cause != ProbedCause::kPath; }
  [[nodiscard]] bool is_on_a_port_of(std::span<const Place> places) const;
  // Whether it stands, is of one of those machines or ports, and is recent enough to tell of that time.
  [[nodiscard]] bool concerns(std::span<const Place> places, std::optional<Time> when = std::nullopt) const;
};

// The newest first.
[[nodiscard]] std::vector<Probed> probed_faults(std::span<const ProbeSweep> sweeps);

// Those of the culprits' hosts in which the sweep found no fault.
[[nodiscard]] std::vector<std::string> hosts_acquitted(const ProbeSweep& sweep, std::span<const Place> culprits);

}  // namespace faultline
