// Continuous probing with echoes alone: alarms that neither flap nor go unseen.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "live/probe/judge/sweep.h"
#include "model/probe_facts.h"

namespace faultline::probe {

// A port sends no more than this on average, retests included: a window that sent more lasts longer.
inline constexpr double kEchoBudgetPerSecond = 500;

[[nodiscard]] double window_seconds(const Sweep& sweep, double wanted);

struct Alarm {
  ProbedFault fault;
  std::uint32_t windows = 0;  // a bit for each, the latest lowest; set if it was seen
  bool raised = false;
  int times_raised = 0;
  Time began = 0;
  Time ended = 0;

  // One that keeps coming back is a fault even while it is quiet.
  [[nodiscard]] bool is_intermittent() const { return times_raised >= 3; }
};

// Raises what 3 of the last 5 windows saw, and clears it after 10 clean ones.
struct Alarms {
  // Gives those that were raised or cleared.
  std::vector<Alarm> add_window(const std::vector<ProbedFault>& faults, Time time);

  std::map<std::string, Alarm> all;
  std::int64_t windows = 0;
  Time last_window = 0;
};

}  // namespace faultline::probe
