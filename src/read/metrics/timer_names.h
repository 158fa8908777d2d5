// Which fields of a step's record are timers, and in what unit.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace faultline {

struct TimerName {
  std::string column;             // "timer.data"; the whole step's is always metric::kStepTimer
  std::optional<double> seconds;  // in one of its units, if the name gives that
  bool may_be_total = false;      // nothing in the name says that it is of one step
};

// `name` is in lower case with '_' between words: "data_time", "step_ms", "time_forward", "backward".
[[nodiscard]] std::optional<TimerName> timer_named(std::string_view name);

// Seconds in "ms", "us", "sec" and the like.
[[nodiscard]] std::optional<double> seconds_in(std::string_view unit);

[[nodiscard]] bool names_step_number(std::string_view name);
[[nodiscard]] bool names_loss(std::string_view name);
// "nan", "inf", "-Infinity".
[[nodiscard]] bool is_not_finite(std::string_view text);

}  // namespace faultline
