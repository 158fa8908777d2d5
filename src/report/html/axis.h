// Where values lie along a drawing, and which of them get a label.
#pragma once

#include <string>
#include <vector>

namespace faultline::html {

struct Axis {
  struct Tick {
    double percent = 0;
    std::string label;
  };

  double low = 0;
  double high = 1;
  std::vector<Tick> ticks;  // a handful, at round values

  // From 0 to 100; a value beyond an end stays at that end.
  [[nodiscard]] double percent(double value) const;
};

// Both take any finite bounds with low <= high. With `whole`, no tick falls between two integers.
[[nodiscard]] Axis number_axis(double low, double high, bool whole = false);
// In seconds since 1970.
[[nodiscard]] Axis time_axis(double low, double high);

}  // namespace faultline::html
