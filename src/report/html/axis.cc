#include "report/html/axis.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/strings.h"
#include "base/time.h"

namespace faultline::html {
namespace {

constexpr int kMostTicks = 5;

// 1, 2 or 5 times a power of ten.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

Axis with_ticks(double low, double high, double step, const auto& label_of) {
  Axis axis{.low = low, .high = high};
  for (int i = 0; i <= kMostTicks; ++i) {
    const double value = (std::ceil(low / step) + i) * step + 0.0;
    if (value <= high) axis.ticks.push_back({axis.percent(value), label_of(value)});
  }
  return axis;
}

}  // namespace

double Axis::percent(double value) const {
  const double share = (value - low) / (high - low);
  return std::isnan(share) ? 50 : 100 * std::clamp(share, 0.0, 1.0);
}

Axis number_axis(double low, double high, bool whole) {
  if (high - low <= 1e-6 * std::abs(high)) {
    const double margin = high == 0 || whole ? 1 : std::abs(high) / 10;
    low -= margin;
    high += margin;
  }
  const double step = std::max(round_step((high - low) / kMostTicks), whole ? 1.0 : 0.0);
  return with_ticks(low, high, step, [](double value) { return fmt::format("{:.7g}", value); });
}

Axis time_axis(double low, double high) {
  constexpr double kSecondsOfADay = 86400;
  constexpr double kFarthest = 2.5e11;  // the year 9892; a Time cannot hold every double
  constexpr std::array kRoundSeconds = {1,   2,   5,    10,   15,   30,    60,    120,  300,
                                        600, 900, 1800, 3600, 7200, 10800, 21600, 43200};
  low = std::clamp(low, -kFarthest, kFarthest);
  high = std::clamp(high, low + 1, kFarthest + 1);
  const double least = (high - low) / kMostTicks;
  const auto* round = std::ranges::lower_bound(kRoundSeconds, least);
  const double step =
      round != kRoundSeconds.end() ? *round : kSecondsOfADay * round_step(std::max(1.0, least / kSecondsOfADay));
  return with_ticks(low, high, step, [&](double seconds) {
    const Time time = static_cast<Time>(seconds) * kSecond;
    if (step < 60) return std::string(before(format_time(time, "%T"), "."));
    return format_time(time, step < kSecondsOfADay && time % kDay != 0 ? "%R" : "%m-%d");
  });
}

}  // namespace faultline::html
