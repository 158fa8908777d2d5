// Continuous probing with echoes alone: alarms that neither flap nor go unseen, and their Prometheus text.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "live/probe/attendance.h"
#include "live/probe/sweep.h"
#include "model/probe_facts.h"
#include "model/report.h"

namespace faultline::probe {

// A port sends no more than this on average, retests included: a window that sent more lasts longer.
inline constexpr double kEchoBudgetPerSecond = 500;

[[nodiscard]] double window_seconds(const Sweep& sweep, double wanted);

// Raises what 3 of the last 5 windows saw, and clears it after 10 clean ones.
class Alarms {
 public:
  // Gives one sentence for each alarm that was raised or cleared.
  std::vector<Text> add_window(const std::vector<ProbedFault>& faults, Time time);

  // Whatever was ever raised; those still raised first.
  [[nodiscard]] std::vector<Finding> findings() const;
  [[nodiscard]] std::string prometheus(const Survey& survey, const Sweep& last, const Attendance& attendance) const;

 private:
  struct Alarm {
    ProbedFault fault;
    std::uint32_t windows = 0;  // a bit for each, the latest lowest; set if it was seen
    bool raised = false;
    int times_raised = 0;
    Time began = 0;
    Time ended = 0;
  };

  std::map<std::string, Alarm> alarms_;
  std::int64_t windows_ = 0;
  Time last_window_ = 0;
};

}  // namespace faultline::probe
