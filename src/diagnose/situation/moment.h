// Times that know their clock. Machines' clocks differ, so a Moment has no order: two compare only through lapse(),
// which has no answer unless their clocks are one or were aligned.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <unordered_map>

#include "base/time.h"

namespace faultline::analysis {

// Aligned machines share one.
using ClockId = std::uint32_t;

// Of two faults on one clock, the one that is this far ahead did not follow from the other.
inline constexpr Duration kClearlyFirst = 20 * kSecond;

class Moment {
 public:
  Moment(ClockId clock, Time time) : clock_(clock), time_(time) {}

  [[nodiscard]] ClockId clock() const { return clock_; }
  // For showing, and for a machine's own logs. Never to compare with another clock's.
  [[nodiscard]] Time reading() const { return time_; }

 private:
  ClockId clock_;
  Time time_;
};

using When = std::optional<Moment>;

// Negative if `to` is the earlier. An empty optional is less than any number, so test it with `>` alone.
[[nodiscard]] inline std::optional<Duration> lapse(const When& from, const When& to) {
  if (!from || !to || from->clock() != to->clock()) return std::nullopt;
  return to->reading() - from->reading();
}

// The first and the last of many moments, on each clock.
class Moments {
 public:
  void note(const When& when) {
    if (!when) return;
    auto& [first, last] = by_clock_.try_emplace(when->clock(), when->reading(), when->reading()).first->second;
    first = std::min(first, when->reading());
    last = std::max(last, when->reading());
  }
  [[nodiscard]] When first_on(ClockId clock) const { return on(clock, &Range::first); }
  [[nodiscard]] When last_on(ClockId clock) const { return on(clock, &Range::second); }

 private:
  using Range = std::pair<Time, Time>;

  [[nodiscard]] When on(ClockId clock, Time Range::* end) const {
    const auto found = by_clock_.find(clock);
    return found == by_clock_.end() ? When() : Moment(clock, found->second.*end);
  }

  std::unordered_map<ClockId, Range> by_clock_;
};

}  // namespace faultline::analysis
