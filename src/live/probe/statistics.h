// Estimates that a few wild values do not move.
#pragma once

#include <span>
#include <vector>

namespace faultline::probe {

// The value with `share` of the others below it; of two in the middle, the upper. 0 if there are none.
[[nodiscard]] double quantile(std::vector<double> values, double share);
[[nodiscard]] inline double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

struct Spread {
  double centre = 0;
  double sigma = 0;  // from the median absolute deviation, scaled to match a normal distribution's
};
[[nodiscard]] Spread spread_of(std::vector<double> values);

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
