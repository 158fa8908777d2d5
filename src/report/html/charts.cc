// The series behind the findings, each beside the median of its peers.
#include <algorithm>
#include <cmath>

#include "report/html/axis.h"
#include "report/html/parts.h"

namespace faultline::html {
namespace {

constexpr Bound kCharts = {24, 300'000};
constexpr std::size_t kMostStretches = 300;
// Smaller positions count samples, or seconds since a start.
constexpr double kEarliestClock = 1e8;

struct Point {
  double x = 0;
  double y = 0;
};

// A long series keeps the lowest and the highest point of each stretch, so that no spike is lost.
std::vector<Point> points_of(const std::vector<double>& x, const std::vector<double>& values) {
  std::vector<Point> known;
  for (std::size_t i = 0; i < std::min(x.size(), values.size()); ++i) {
    if (std::isfinite(x[i]) && std::isfinite(values[i])) known.push_back({x[i], values[i]});
  }
  if (known.size() <= 2 * kMostStretches) return known;
  std::vector<Point> kept;
  for (std::size_t i = 0; i < kMostStretches; ++i) {
    const Point* first = known.data() + i * known.size() / kMostStretches;
    const Point* end = known.data() + (i + 1) * known.size() / kMostStretches;
    const auto [low, high] = std::ranges::minmax_element(first, end, {}, &Point::y);
    kept.insert(kept.end(), {*std::min(low, high), *std::max(low, high)});
  }
  return kept;
}

// The first point is given twice, so that a single one shows as a dot.
void write_curve(Markup& page, const char* kind, const std::vector<Point>& points, const Axis& across, const Axis& up) {
  if (points.empty()) return;
  page.add("<polyline class='{}' fill='none' stroke='currentColor' vector-effect='non-scaling-stroke' points='{},{}",
           kind, across.percent(points[0].x), 100 - up.percent(points[0].y));
  for (const Point& point : points) page.add(" {},{}", across.percent(point.x), 100 - up.percent(point.y));
  page.add("'/>");
}

void write_key(Markup& page, const char* kind, const Text& name, const std::vector<Point>& points, const Chart& chart) {
  if (points.empty()) return;
  const auto [low, high] = std::ranges::minmax(points, {}, &Point::y);
  page.add(
      "<li><i class='stroke {}'></i> {}</li>", kind,
      Value(say("{}: {:.4g} to {:.4g} {}", "{}：{:.4g} 至 {:.4g} {}", name, low.y, high.y, chart.unit), kLabelBytes));
}

void write_chart(Markup& page, const Chart& chart, const Finding& finding) {
  const std::vector<Point> own = points_of(chart.x, chart.values);
  const std::vector<Point> peers = points_of(chart.x, chart.peers);
  if (own.empty()) return;
  std::vector<Point> all = own;
  all.insert(all.end(), peers.begin(), peers.end());
  const auto [first, last] = std::ranges::minmax(all, {}, &Point::x);
  const auto [lowest, highest] = std::ranges::minmax(all, {}, &Point::y);
  const bool by_clock = !chart.by_step && first.x >= kEarliestClock;
  const Axis across = by_clock ? time_axis(first.x, last.x) : number_axis(first.x, last.x, true);
  // From zero, so that a difference looks as large as it is.
  const Axis up = number_axis(std::min(lowest.y, 0.0), std::max(highest.y, 0.0) * 1.08);

  page.add("<figure class='chart'><ul class='legend'>");
  write_key(page, "own", chart.title, own, chart);
  write_key(page, "peers", {"median of peers", "同类中位数"}, peers, chart);
  page.add("</ul><div class='plot'><svg width='100%' height='170' overflow='visible' role='img' aria-label='{}'>",
           Value(chart.title, kLabelBytes));
  if (by_clock && finding.began) {
    const double start = across.percent(static_cast<double>(*finding.began) / kSecond);
    const double end = finding.ended ? across.percent(static_cast<double>(*finding.ended) / kSecond) : 100;
    if (end > start) page.add("<rect x='{}%' width='{}%' height='100%' fill='none'/>", start, end - start);
  }
  for (const Axis::Tick& tick : up.ticks) {
    const double y = 100 - tick.percent;
    page.add("<line x2='100%' y1='{}%' y2='{}%'/><text class='y' x='-6' y='{}%' dy='4'>{}</text>", y, y, y, tick.label);
  }
  for (const Axis::Tick& tick : across.ticks)
    page.add("<text x='{}%' y='100%' dy='16'>{}</text>", tick.percent, tick.label);
  page.add("<svg viewBox='0 0 100 100' preserveAspectRatio='none' overflow='visible'>");
  write_curve(page, "peers", peers, across, up);
  write_curve(page, "own", own, across, up);
  page.add("</svg></svg></div><figcaption>{}</figcaption></figure>\n",
           chart.by_step ? Text{"step", "训练步"}
           : by_clock    ? say("time, from {}", "时间，自 {} 起", format_time(static_cast<Time>(across.low) * kSecond))
                         : Text{"position in the recording", "在记录中的位置"});
}

}  // namespace

void write_charts(Markup& page, std::span<const Finding> findings) {
  std::vector<std::pair<const Finding*, const Chart*>> charts;
  for (const Finding& finding : findings) {
    for (const Chart& chart : finding.charts) charts.emplace_back(&finding, &chart);
  }
  if (charts.empty()) return;
  page.add("<div class='charts'>");
  const std::size_t rest = page.add_some(charts.size(), kCharts, [&](std::size_t i) {
    const auto [finding, chart] = charts[i];
    if (chart == finding->charts.data()) page.add("<h3>{}</h3>", finding->summary);
    write_chart(page, *chart, *finding);
  });
  page.add("</div>");
  if (rest > 0) page.add("<p class='more'>{}</p>", say("and {} more charts", "另有 {} 张图", rest));
}

}  // namespace faultline::html
