// A job's waits as a graph, with every rank number translated and every unnamed peer filled in.
#pragma once

#include <span>
#include <vector>

#include "diagnose/situation/job.h"
#include "diagnose/situation/peers.h"

namespace faultline::analysis {

struct WaitMap {
  // What the building of the graph showed about one process.
  struct Marks {
    bool waits = false;
    bool is_named = false;             // somebody names it as the one that they wait for
    std::optional<Duration> late;      // it came so long after the others that they had given up
    const Claim* roll_call = nullptr;  // the root lists it as not having joined
    const Claim* cut_off = nullptr;    // it says that it could not reach the root
  };

  WaitGraph graph;
  Vertex elsewhere = 0;  // one more member, for ranks of which nothing is known
  std::vector<Marks> marks;
  Blame blame;

  [[nodiscard]] bool is_end(Vertex vertex) const;
};

[[nodiscard]] WaitMap map_waits(const Job& job, std::span<const Claim> claims);

// Whether the far end of a failed transfer shows that it was still there.
[[nodiscard]] bool was_alive(const Job& job, ProcessId subject, const Claim& claim);

[[nodiscard]] bool is_point_to_point(const Waiting& waiting);

}  // namespace faultline::analysis
