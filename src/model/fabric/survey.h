// All the files about a fabric, joined: its cabling now, its counters, and what they were one snapshot earlier.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "model/fabric/dump.h"
#include "model/fabric/topology.h"
#include "model/report.h"

namespace faultline::fabric {

struct PortHealth {
  PortId port = kNone;
  Counters totals;
  Counters since_earlier;  // growth since the snapshot before, of those counters whose growth is known
  Counters during_dump;    // growth in the pause between ibdiagnet's own two readings
  ErrorRates rates;
  std::vector<std::string> remarks;
  Origin origin;
};

struct Survey {
  Topology topology;
  std::optional<Time> taken;
  std::optional<Skipped> partial;  // a file that was cut off or damaged, so that cables may be missing
  bool any_cut_off = false;

  std::vector<PortHealth> health;  // by ascending port
  std::size_t unlisted_ports = 0;  // checked and found without errors, but unknown to `topology`
  bool compared_counters = false;  // with an earlier snapshot's

  std::optional<Topology> earlier;
  bool earlier_partial = false;

  Coverage coverage;

  // Null if nothing was measured there.
  [[nodiscard]] const PortHealth* health_of(PortId port) const {
    const auto found = std::ranges::lower_bound(health, port, {}, &PortHealth::port);
    return found != health.end() && found->port == port ? &*found : nullptr;
  }
};

}  // namespace faultline::fabric
