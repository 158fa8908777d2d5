// Decides from a run's step timers whether it was slow, when, and because of whom. Words come later.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "diagnose/performance/laggards.h"

namespace faultline::performance {

enum class Pattern {
  kEpisode,     // steps were slower than the run's own normal for a while
  kStalls,      // many single steps were
  kThroughout,  // there is no faster time to compare with
};

// With neither `laggards` nor `moving`, all ranks slowed alike.
struct StepTrouble {
  Pattern pattern = Pattern::kEpisode;
  std::vector<std::size_t> rows;  // never empty
  std::size_t episodes = 1;
  double normal = 0;  // seconds a step; for kThroughout, what a step would take without the lag
  double slow = 0;
  double lost = 0;  // seconds in all
  std::optional<Laggards> laggards;
  std::optional<MovingLag> moving;
  Growth growth;
};

// The table must have kFewestSteps, and outlive the result.
[[nodiscard]] std::vector<StepTrouble> find_step_trouble(const StepTable& table);

}  // namespace faultline::performance
