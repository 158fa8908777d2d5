// The timers of one run's ranks, lined up by step.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "diagnose/performance/track.h"

namespace faultline::performance {

// What a timer's name says about whether a rank can wait for others inside it.
enum class TimerKind { kOwnWork, kWaiting, kEither, kUntimed, kWholeStep };

struct Timer {
  std::string name;
  TimerKind kind = TimerKind::kEither;
  std::vector<Values> ranks;  // seconds, for each rank and step
  Values median;              // of the ranks, for each step
};

struct StepTable {
  std::vector<const Track*> ranks;
  Values steps;
  Values times;               // of the clock at each step, where known
  std::vector<Timer> timers;  // the last is the whole step, whose median is known and positive throughout

  [[nodiscard]] const Timer& whole() const { return timers.back(); }
};

// Sorts tracks into runs, in each of which a rank occurs once. Earlier attempts are left out.
[[nodiscard]] std::vector<std::vector<const Track*>> runs_of(std::span<const Track> tracks);

// Holds the steps that at least half of the ranks timed, at the batch size that the run ended with.
[[nodiscard]] StepTable line_up(std::vector<const Track*> run);

}  // namespace faultline::performance
