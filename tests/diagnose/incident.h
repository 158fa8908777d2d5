// Simulated incidents on disk, and what the program says about them.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/testing/scratch.h"
#include "sim/job/scenario.h"

namespace faultline::testing {

// The part of a report that must not depend on how the logs were handed over.
struct Answer {
  std::string outcome;
  std::string phase;
  std::string category;
  std::string confidence;
  std::set<int> ranks;
  std::set<std::string> nodes;

  [[nodiscard]] std::string text() const;
};

// The JSON report; a run that fails also fails the test.
[[nodiscard]] Json diagnose(std::vector<std::string> arguments, std::string_view input = {});
[[nodiscard]] Answer answer_of(const Json& report);

class Incident {
 public:
  explicit Incident(const sim::Scenario& scenario);

  [[nodiscard]] std::string folder() const { return scratch.path("logs"); }
  [[nodiscard]] Answer answer() const { return answer_of(diagnose({folder()})); }
  // Relative to folder(), sorted.
  [[nodiscard]] std::vector<std::string> files() const;
  [[nodiscard]] std::set<std::string> nodes() const;

  Scratch scratch;
  sim::Truth truth;
  std::string command;  // that writes it again
};

// `count` seeded jobs of any shape, release and launcher. `adjust` fixes what the test needs fixed, knowing the job's
// number; a job that is then impossible is drawn again. FAULTLINE_SWEEP=N in the environment gives N times as many.
[[nodiscard]] std::vector<sim::Scenario> draw_scenarios(
    int count, unsigned seed, const std::function<void(sim::Scenario&, int number)>& adjust = {});
// Jobs that have a culprit, in node folders, of each library in turn.
[[nodiscard]] std::vector<sim::Scenario> failed_jobs(int count, unsigned seed);

}  // namespace faultline::testing
