#include "diagnose/performance/track.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "model/metrics.h"

namespace faultline::performance {
namespace {

constexpr std::size_t kMostGridPoints = 4096;
constexpr std::size_t kMostChartPoints = 200;

bool is_usable(const Series& series) {
  return !series.x.empty() && std::ranges::all_of(series.x, [](double x) { return std::abs(x) < 1e13; }) &&
         std::ranges::is_sorted(series.x) && std::ranges::all_of(series.columns, [&](const auto& column) {
           return column.values.size() == series.x.size();
         });
}

// Rows of one position become one, in which the later readings count.
void extend(Track& track, const Series& part) {
  track.parts.push_back(&part);
  std::vector<std::size_t> rows;
  for (const double x : part.x) {
    if (track.x.empty() || x > track.x.back()) track.x.push_back(x);
    rows.push_back(track.x.size() - 1);
  }
  for (const SeriesColumn& column : part.columns) {
    if (!track.has(column.metric)) track.columns.push_back({column.metric, column.cumulative, {}});
    Values& values = std::ranges::find(track.columns, column.metric, &SeriesColumn::metric)->values;
    const auto last = std::find_if(values.rbegin(), values.rend(), [](double value) { return !std::isnan(value); });
    const double offset = column.cumulative && last != values.rend() ? *last : 0;
    values.resize(track.x.size(), kUnknown);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (std::abs(column.values[row]) < 1e30) values[rows[row]] = column.values[row] + offset;
    }
  }
  for (SeriesColumn& column : track.columns) column.values.resize(track.x.size(), kUnknown);
}

// Of the kept lines from `low` to `high`, one that looks like the rows around it: the odd ones would prove nothing.
double most_typical_line(const Series& series, double low, double high) {
  const auto row_at = [&](double x) {
    return static_cast<std::size_t>(std::ranges::lower_bound(series.x, x) - series.x.begin());
  };
  const Stretch range{row_at(low), std::max(row_at(low), row_at(high))};
  const auto oddness = [&](const SeriesLine& line) {
    const std::size_t row = row_at(line.x);
    if (row == series.x.size() || series.x[row] != line.x) return 1.0;
    double distance = 0;
    double size = 1e-12;
    for (const SeriesColumn& column : series.columns) {
      if (column.cumulative || column.metric == metric::kTime || column.metric == metric::kBatch) continue;
      const double usual = median(range.of(column.values));
      distance += std::fmax(std::abs(column.values[row] - usual), 0);
      size += std::fmax(std::abs(usual), 0);
    }
    return std::floor(distance / size / 0.15);
  };
  const double middle = (low + high) / 2;
  std::tuple best(std::numeric_limits<double>::infinity(), 0.0, middle);
  for (const SeriesLine& line : series.lines) {
    if (line.x >= low && line.x <= high) best = std::min(best, {oddness(line), std::abs(line.x - middle), line.x});
  }
  return std::get<2>(best);
}

}  // namespace

std::string Track::machine() const { return first().quote.node.empty() ? first().who.host : first().quote.node.str(); }

bool Track::has(std::string_view metric) const {
  return std::ranges::find(columns, metric, &SeriesColumn::metric) != columns.end();
}

Values Track::column(std::string_view metric) const {
  const auto found = std::ranges::find(columns, metric, &SeriesColumn::metric);
  return found == columns.end() ? Values(x.size(), kUnknown) : found->values;
}

Values Track::column_at(std::string_view metric, const Values& positions, double reach) const {
  return values_at(x, column(metric), positions, reach);
}

Place Track::place(PlaceKind kind) const {
  const Who& who = first().who;
  Place place{.kind = kind, .node = machine(), .host = who.host};
  if (kind == PlaceKind::kNode) return place;
  place.rank = who.rank;
  place.device = who.device;
  place.pid = who.pid;
  return place;
}

Quote Track::quote(double low, double high) const {
  const auto part =
      std::ranges::find_if(parts, [&](const Series* series) { return series->x.back() >= (low + high) / 2; });
  const Series& series = part == parts.end() ? *parts.back() : **part;
  const double position = most_typical_line(series, low, high);
  return quote_between(series, position, position);
}

std::vector<Track> tracks_of(std::span<const Series> series, Subject subject) {
  std::map<std::tuple<SharedString, Who, std::string>, std::vector<const Series*>> by_owner;
  for (const Series& one : series) {
    if (one.subject == subject && is_usable(one)) by_owner[{one.quote.node, one.who, one.name}].push_back(&one);
  }
  std::vector<Track> tracks;
  for (auto& [owner, parts] : by_owner) {
    std::ranges::stable_sort(parts, {}, [](const Series* part) { return std::tie(part->x.front(), part->quote.file); });
    for (const Series* part : parts) {
      if (part == parts.front() || part->x.front() <= tracks.back().x.back()) tracks.emplace_back();
      extend(tracks.back(), *part);
    }
  }
  return tracks;
}

Values values_at(const Values& x, const Values& values, const Values& positions, double reach) {
  Values found(positions.size(), kUnknown);
  for (std::size_t i = 0, row = 0; i < positions.size() && !x.empty(); ++i) {
    while (row + 1 < x.size() && x[row + 1] - positions[i] <= positions[i] - x[row]) ++row;
    if (std::abs(x[row] - positions[i]) <= reach) found[i] = values[row];
  }
  return found;
}

Grid grid_of(std::span<const Track* const> tracks) {
  Values all;
  Values spacings;
  for (const Track* track : tracks) {
    all.insert(all.end(), track->x.begin(), track->x.end());
    for (std::size_t row = 1; row < track->x.size(); ++row) spacings.push_back(track->x[row] - track->x[row - 1]);
  }
  if (spacings.empty()) spacings.push_back(60);
  std::ranges::sort(all);
  Grid grid{.reach = quantile(spacings, 0.9)};
  for (double least = 0.75 * quantile(spacings, 0.1); grid.x.empty() && !all.empty(); least *= 2) {
    for (const double x : all) {
      if (grid.x.empty() || x - grid.x.back() >= least) grid.x.push_back(x);
    }
    if (grid.x.size() > kMostGridPoints) grid.x.clear();
    grid.reach = std::max(grid.reach, least);
  }
  return grid;
}

Values across(std::span<const Values> tables, double share) {
  Values result(tables.empty() ? 0 : tables.front().size());
  Values column(tables.size());
  for (std::size_t row = 0; row < result.size(); ++row) {
    for (std::size_t i = 0; i < tables.size(); ++i) column[i] = tables[i][row];
    result[row] = quantile(column, share);
  }
  return result;
}

std::optional<Time> clock_time(double x) {
  return x > 1e8 && x < 1e11 ? std::optional<Time>(std::llround(x * kSecond)) : std::nullopt;
}

Chart make_chart(Text title, std::string unit, const Values& x, const Values& values, const Values& peers) {
  Chart chart{.title = std::move(title), .unit = std::move(unit)};
  std::vector<std::size_t> known;
  std::vector<std::size_t> both;
  for (std::size_t row = 0; row < x.size(); ++row) {
    if (!std::isfinite(values[row])) continue;
    known.push_back(row);
    if (!peers.empty() && std::isfinite(peers[row])) both.push_back(row);
  }
  const bool with_peers = 2 * both.size() > known.size();
  const std::span<const std::size_t> rows = with_peers ? both : known;
  const std::size_t width = (rows.size() + kMostChartPoints - 1) / kMostChartPoints;
  for (std::size_t first = 0; first < rows.size(); first += width) {
    const auto some = rows.subspan(first, std::min(width, rows.size() - first));
    chart.x.push_back(x[some.front()]);
    chart.values.push_back(typical(pick(values, some)));
    if (with_peers) chart.peers.push_back(typical(pick(peers, some)));
  }
  return chart;
}

}  // namespace faultline::performance
