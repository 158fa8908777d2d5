#include "sim/probe/trials.h"

#include "live/probe/report/sweep_report.h"

namespace faultline::probe {

Score run_trials(ModelFabric& fabric, const Survey& survey, int sweeps, int slow_links, double slowdown,
                 std::uint64_t seed) {
  constexpr double kSecondsBetweenSweeps = 60;
  std::mt19937_64 random(seed);
  Score score;
  for (int turn = 0; turn < sweeps; ++turn) {
    fabric.harms.clear();
    std::set<int> slow;
    while (std::ssize(slow) < slow_links) slow.insert(static_cast<int>(random() % fabric.cables()));
    for (const int cable : slow) fabric.harms[2 * cable + static_cast<int>(random() % 2)] = {.slowdown = slowdown};
    fabric.wait_until(fabric.now() + kSecondsBetweenSweeps);

    const Sweep swept = sweep(survey, fabric, {.fit = false});
    score.injected += slow_links;
    score.retest_rounds += swept.retest_rounds;
    score.seconds += swept.seconds;
    for (const Diagnosis& diagnosis : swept.diagnoses) {
      const ProbedFault fault = fault_of(survey, diagnosis);
      if (fault.cause == ProbedCause::kPath) continue;  // which blames nothing
      if (fault.where.size() == 1 && slow.erase(fabric.cable_at(fault.where[0]).value_or(-1)) == 1) {
        ++score.found;
      } else {
        score.false_blames += static_cast<int>(fault.where.size());
      }
    }
  }
  return score;
}

}  // namespace faultline::probe
