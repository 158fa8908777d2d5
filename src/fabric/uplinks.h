// Finds leaves that have fewer uplinks than the leaves beside them.
#pragma once

#include <cstddef>
#include <vector>

#include "model/fabric/topology.h"

namespace faultline::fabric {

struct MissingUplinks {
  NodeId leaf = kNone;
  std::size_t present = 0;
  std::size_t expected = 0;
  std::vector<NodeId> spines;  // that its peers have more cables to
};

// The leaf that lacks the most comes first.
[[nodiscard]] std::vector<MissingUplinks> find_missing_uplinks(const Topology& topology);

}  // namespace faultline::fabric
