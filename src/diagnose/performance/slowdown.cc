#include "diagnose/performance/slowdown.h"

#include <cmath>

#include "diagnose/performance/track.h"

namespace faultline::performance {

void set_period(Slowdown& slowdown, Period period, Period observed) {
  slowdown.finding.began = clock_time(period.from);
  if (!slowdown.finding.began || !clock_time(period.to)) return;
  if (period.to < observed.to) slowdown.finding.ended = clock_time(period.to);
  slowdown.period = period;
  slowdown.observed = observed;
}

Text when(const Finding& finding) {
  if (!finding.began) return {};
  const std::string from = format_time(*finding.began);
  if (!finding.ended) return say(" from {} on", "自 {} 起", from);
  std::string to = format_time(*finding.ended);
  if (*finding.began / kDay == *finding.ended / kDay) to.erase(0, to.find(' ') + 1);
  return say(" from {} to {}", "在 {} 至 {} 期间", from, to);
}

Text in_words(double seconds) {
  if (seconds >= 60) return format_duration(std::llround(std::min(seconds, 1e12) * kSecond));
  if (seconds >= 0.9995) return say("{:.3g} s", "{:.3g} 秒", seconds);
  return say("{:.3g} ms", "{:.3g} 毫秒", std::round(seconds * 1e5) / 100);
}

void add_figure(Finding& finding, const char* key, double value) {
  if (std::isfinite(value)) finding.figures.push_back({key, std::round(value * 1e4) / 1e4});
}

Text sentence_subject(const std::vector<Place>& places) {
  Text text = describe(places);
  if (!text.en.empty() && text.en[0] >= 'a' && text.en[0] <= 'z') text.en[0] -= 'a' - 'A';
  return text;
}

}  // namespace faultline::performance
