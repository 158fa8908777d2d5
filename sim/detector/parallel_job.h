// The ranks of a job with tensor, pipeline and data parallelism, run until none can go on.
#pragma once

#include <vector>

#include "live/detector/protocol/rank_state.h"

namespace faultline::detector::sim {

struct Layout {
  int tensor = 1;
  int pipeline = 1;
  int data = 1;

  [[nodiscard]] int ranks() const { return tensor * pipeline * data; }
};

// Every rank's state once `culprit` has stopped for good, just before its operation number `operations`.
[[nodiscard]] std::vector<RankState> standstill(const Layout& layout, int culprit, int operations);

}  // namespace faultline::detector::sim
