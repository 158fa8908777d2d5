// When a job's steps were slower than its own normal. Says nothing of who made them so.
#pragma once

#include <cstddef>
#include <vector>

#include "diagnose/performance/robust.h"

namespace faultline::performance {

inline constexpr std::size_t kFewestSteps = 10;

struct Episodes {
  std::vector<Stretch> slow;
  std::vector<std::size_t> normal_rows;  // all the others
  double normal = 0;                     // their typical step time
};

// The normal is the fastest pace that the job kept up for a while. Single long steps, such as those that save or
// evaluate, start no episode. Needs kFewestSteps values, all known and positive.
[[nodiscard]] Episodes find_episodes(const Values& step_times);

}  // namespace faultline::performance
