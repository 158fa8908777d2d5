// A sweep as the usual report.
#pragma once

#include <optional>
#include <string>

#include "live/probe/attendance.h"
#include "live/probe/judge/conclusions.h"
#include "model/report.h"

namespace faultline::probe {

struct SweepRecord {
  const Survey& survey;
  const Sweep& sweep;
  Occasion occasion;
  Attendance attendance;
  std::optional<Hindsight> hindsight;
  std::vector<Finding> earlier_findings;  // of a watch
};

[[nodiscard]] Report report_of(const SweepRecord& record);

// The report's "probe" section. Its JSON is also what `diagnose` reads back.
[[nodiscard]] Section section_of(const SweepRecord& record, const std::vector<ProbedFault>& faults);

}  // namespace faultline::probe
