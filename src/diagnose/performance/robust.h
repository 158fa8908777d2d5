// Statistics that a few wild values cannot move. All pass over NaN, and give NaN when nothing else is left.
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

namespace faultline::performance {

using Values = std::vector<double>;
inline constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

// The value below which `share` of them lie; always one of the values.
[[nodiscard]] double quantile(Values values, double share);
// Of two middle values, the higher.
[[nodiscard]] double median(Values values);
// The mean without the highest and lowest sixth. Unlike the median it is steady when values alternate between two
// levels.
[[nodiscard]] double typical(Values values);
// The standard deviation, judged from the median distance to the median.
[[nodiscard]] double spread(Values values);

// typical() of the `width` values around each.
[[nodiscard]] Values smoothed(const Values& values, std::size_t width);

[[nodiscard]] Values pick(const Values& values, std::span<const std::size_t> rows);

// Rows from `first` up to, but without, `end`.
struct Stretch {
  std::size_t first = 0;
  std::size_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - first; }
  [[nodiscard]] std::vector<std::size_t> rows() const;
  [[nodiscard]] Values of(const Values& values) const;
  bool operator==(const Stretch&) const = default;
};

// The stretches of at least `shortest` rows that are true throughout, but for gaps of up to `gap` rows.
[[nodiscard]] std::vector<Stretch> stretches(const std::vector<bool>& flags, std::size_t shortest, std::size_t gap = 0);

}  // namespace faultline::performance
