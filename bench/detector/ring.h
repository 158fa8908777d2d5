// The baseline: each host is watched by its successor alone, which announces a loss over a binomial graph and then
// watches the host before. The period and the time to give up on a host are those of the torus-tree.
#pragma once

#include <vector>

#include "sim/detector/cluster.h"

namespace faultline::detector::sim {

struct Outcome {
  Duration detected = 0;  // from the failure until somebody knows of the last of the dead
  Duration known = 0;     // until every survivor knows of them all
  double idle_rate = 0;   // datagrams of a host in a second
  double extra = 0;       // further datagrams of a host, for the failure
};

// `dead` are indices of the ring, which is in the order of the ranks.
[[nodiscard]] Outcome ring_outcome(Position hosts, const std::vector<Position>& dead, const Weather& weather,
                                   Random& random);

}  // namespace faultline::detector::sim
