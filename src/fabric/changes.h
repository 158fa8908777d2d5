// How the cabling differs between two snapshots.
#pragma once

#include <array>
#include <vector>

#include "model/fabric/topology.h"

namespace faultline::fabric {

enum class ChangeKind : std::uint8_t { kLost, kMoved, kReplaced, kAdded };
constexpr auto names_of(ChangeKind) { return std::array{"lost", "moved", "replaced", "added"}; }

// Each port is the same end of the cable: the one that stayed, or else the host's.
struct Change {
  ChangeKind kind = ChangeKind::kLost;
  PortId before = kNone;  // in the earlier topology; kNone for an added cable
  PortId now = kNone;     // kNone for a lost one
};

// In the order of ChangeKind. "Replaced" is a new adapter in the place of one that is gone.
[[nodiscard]] std::vector<Change> find_changes(const Topology& before, const Topology& now);

}  // namespace faultline::fabric
