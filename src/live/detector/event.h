// An alert with names in place of positions: a line of events.jsonl, and a sentence for people.
#pragma once

#include <string>
#include <string_view>

#include "base/json.h"
#include "base/text.h"
#include "live/detector/protocol/alert.h"

namespace faultline::detector {

inline constexpr std::string_view kEventSchema = "faultline.event/1";

struct Event {
  Time time = 0;  // in UTC
  Alert alert;    // whose positions mean nothing here
  std::string node;
  std::string peer;
  std::string observer;
  std::string job;
  int attempt = 0;
  int size = 0;
  std::vector<int> observer_ranks;
  Duration utc_offset = 0;  // of the observer, whose logs are in local time
};

[[nodiscard]] Json to_json(const Event& event);
// One line, safe to print.
[[nodiscard]] Text summary_of(const Event& event);

}  // namespace faultline::detector
