#include "live/probe/statistics.h"

#include <algorithm>
#include <cmath>

namespace faultline::probe {

Line fit_line(std::span<const Point> points, double least_run) {
  std::vector<double> slopes;
  for (const Point& left : points) {
    for (const Point& right : points) {
      if (right.x - left.x > least_run) slopes.push_back((right.y - left.y) / (right.x - left.x));
    }
  }
  const double slope = median(std::move(slopes));
  std::vector<double> intercepts;
  for (const Point& point : points) intercepts.push_back(point.y - slope * point.x);
  return {median(std::move(intercepts)), slope};
}

double binomial_tail(int hits, int trials, double rate) {
  if (hits <= 0 || rate >= 1) return 1;
  if (hits > trials || rate <= 0) return 0;
  // Summed from logarithms, since the first terms underflow when the rate is high.
  double log_term = trials * std::log1p(-rate);
  double tail = 0;
  for (int k = 1; k <= trials; ++k) {
    log_term += std::log((trials - k + 1.0) / k * rate / (1 - rate));
    if (k >= hits) tail += std::exp(log_term);
  }
  return std::min(tail, 1.0);
}

}  // namespace faultline::probe
