// Rank 0's part in a probe: one sweep, or a watch, and the files that come of it.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "live/probe/agent/crew.h"
#include "live/probe/judge/sweep.h"
#include "model/report.h"

namespace faultline::probe {

struct LeaderOptions {
  std::string transport;
  SurveyOptions survey;
  SweepOptions sweep;
  std::optional<double> watch_seconds;
  double duration = 0;
  std::optional<std::string> history;
  bool accept = false;
  std::optional<std::string> save;
  std::optional<std::string> prometheus;
  Language language = Language::kEnglish;
};

using Delivery = std::function<Result<void>(const Report&)>;

// Ends by dismissing the crew. A file that cannot be written costs neither the report nor the other files.
[[nodiscard]] Result<void> lead(Crew& crew, const LeaderOptions& options, const Delivery& deliver);

// Where the hosts are cabled, from fabric dumps.
[[nodiscard]] Result<std::vector<Attachment>> attachments_in(std::span<const std::string> paths);

}  // namespace faultline::probe
