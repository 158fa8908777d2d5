// Estimates that a few wild values do not move. The values must not be NaN; where there are none, the estimate is 0.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace faultline {

// The value with `rank` others below it. `rank` must be less than their number.
template <typename T>
[[nodiscard]] T nth_smallest(std::vector<T> values, std::size_t rank) {
  const auto nth = values.begin() + static_cast<std::ptrdiff_t>(rank);
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

// The value below which `share` of them lie; always one of the values.
template <typename T>
[[nodiscard]] T quantile(std::vector<T> values, double share) {
  if (values.empty()) return 0;
  const std::size_t rank = std::min(values.size() - 1, static_cast<std::size_t>(share * values.size()));
  return nth_smallest(std::move(values), rank);
}

// Of two middle values, the higher.
template <typename T>
[[nodiscard]] T median(std::vector<T> values) {
  return quantile(std::move(values), 0.5);
}

// The standard deviation of normally distributed values, judged from the median distance to the median.
[[nodiscard]] inline double robust_sigma(std::vector<double> values) {
  const double middle = median(values);
  for (double& value : values) value = std::abs(value - middle);
  return 1.4826 * median(std::move(values));
}

}  // namespace faultline
