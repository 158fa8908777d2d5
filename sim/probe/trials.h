// Sweeps of one model fabric with slow links put in at random, scored against what was put in.
#pragma once

#include <cstdint>

#include "sim/probe/model_fabric.h"

namespace faultline::probe {

struct Score {
  int injected = 0;
  int found = 0;         // named exactly and alone
  int false_blames = 0;  // any other place that was blamed
  int retest_rounds = 0;
  double seconds = 0;  // of the model's time

  [[nodiscard]] double recall() const { return injected == 0 ? 1 : static_cast<double>(found) / injected; }
  [[nodiscard]] double precision() const {
    return found + false_blames == 0 ? 1 : static_cast<double>(found) / (found + false_blames);
  }
};

// Each sweep has `slow_links` directed links, on different cables, that are slower by `slowdown`.
[[nodiscard]] Score run_trials(ModelFabric& fabric, const Survey& survey, int sweeps, int slow_links, double slowdown,
                               std::uint64_t seed);

}  // namespace faultline::probe
