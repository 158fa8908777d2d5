// What each of the checks hands to analyse_performance().
#pragma once

#include <optional>
#include <vector>

#include "model/report.h"

namespace faultline::performance {

// Seconds on the clock of the machine that measured.
struct Period {
  double from = 0;
  double to = 0;

  [[nodiscard]] bool overlaps(const Period& other) const { return from <= other.to && other.from <= to; }
};

enum class Weight {
  kRemark,    // worth knowing, and no reason to call the job degraded
  kIndirect,  // degraded, unless step timers show that the steps did not suffer
  kDirect,
};

struct Slowdown {
  Finding finding;
  Weight weight = Weight::kDirect;
  Text certainty;
  std::vector<Place> victims;
  Text cost;  // in step time; only step timers can tell
  std::optional<Period> period;
  std::optional<Period> observed;  // all the time that was measured
  double size = 0;                 // to order those of one kind, the largest first
};

// Sets the periods, and the finding's `began`, and its `ended` unless it lasted to the end.
void set_period(Slowdown& slowdown, Period period, Period observed);

// " from 11:10:00 to 11:25:00" with its date, or nothing if the samples had no clock.
[[nodiscard]] Text when(const Finding& finding);

// "86 ms", "1.25 s", "4 min 10 s".
[[nodiscard]] Text in_words(double seconds);

// Passes over a value that is not known.
void add_figure(Finding& finding, const char* key, double value);

// As describe(), with a capital letter.
[[nodiscard]] Text sentence_subject(const std::vector<Place>& places);

}  // namespace faultline::performance
