// Estimates that a few wild values do not move.
#pragma once

#include <span>
#include <vector>

#include "base/statistics.h"

namespace faultline::probe {

struct Spread {
  double centre = 0;
  double sigma = 0;
};
[[nodiscard]] inline Spread spread_of(const std::vector<double>& values) {
  return {median(values), robust_sigma(values)};
}

struct Point {
  double x = 0;
  double y = 0;
};
struct Line {
  double intercept = 0;
  double slope = 0;
};
// Theil and Sen's line: the median slope over all pairs of points that are more than `least_run` apart in x.
[[nodiscard]] Line fit_line(std::span<const Point> points, double least_run = 0);

// The chance of `hits` or more in `trials`, each with chance `rate`.
[[nodiscard]] double binomial_tail(int hits, int trials, double rate);

}  // namespace faultline::probe
