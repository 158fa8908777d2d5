// From a situation to a decision: every source proposes, those that agree are joined, and one scorer compares the rest.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "diagnose/decide/story.h"
#include "diagnose/propose/propose.h"

namespace faultline::analysis {

// Data, and enough for every output. Nothing revises it.
struct Decision {
  std::shared_ptr<const Situation> situation;
  Outcome outcome = Outcome::kInconclusive;
  std::optional<Category> category;
  std::optional<Phase> phase;
  std::vector<Place> culprits;
  Confidence confidence = Confidence::kLow;
  std::optional<Doubt> doubt;  // the gravest
  Story story;                 // the cause; failing that a lead, the finish, or where the logs stop
  std::optional<Story> rival;  // the best that is nearly as good
  // Those that only wait, by their distance from the cause; the last wave's waits could not be followed to it.
  std::vector<std::vector<ProcessId>> waves;
  std::vector<ProcessId> stopped;  // by their launchers, and nothing else
  std::vector<ProcessId> victims;
};

[[nodiscard]] Decision decide(std::shared_ptr<const Situation> situation, const FailedInstances& failed = {});

}  // namespace faultline::analysis
