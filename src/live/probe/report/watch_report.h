// A watch's alarms, in words and as Prometheus text.
#pragma once

#include <string>
#include <vector>

#include "live/probe/attendance.h"
#include "live/probe/judge/alarms.h"
#include "model/report.h"

namespace faultline::probe {

// That it was just raised, or cleared.
[[nodiscard]] Text news_of(const Alarm& alarm);
// Whatever was ever raised; those still raised first.
[[nodiscard]] std::vector<Finding> findings_of(const Alarms& alarms);
[[nodiscard]] std::string to_prometheus(const Alarms& alarms, const Survey& survey, const Sweep& last,
                                        const Attendance& attendance);

}  // namespace faultline::probe
