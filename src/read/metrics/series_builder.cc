#include "read/metrics/series_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/unicode.h"
#include "model/metrics.h"
#include "read/bytes/encoding.h"

namespace faultline {
namespace {

constexpr std::size_t kLinesOfEachKind = 6;
constexpr std::size_t kLongestLine = 300;
constexpr std::size_t kSide = 3;  // rows on each side of a change
constexpr double kLargestValue = 1e30;

// What a counter gained. A fall from near the top of 32 bits to near zero is a wrap; any other is a reset, across
// which nothing is known.
double gain(double earlier, double later) {
  constexpr double kWrap = 4294967296.0;
  if (later >= earlier) return later - earlier;
  return earlier < kWrap && later + kWrap - earlier < kWrap / 2 ? later + kWrap - earlier : 0;
}

std::uint64_t scramble(double x) {
  auto bits = std::bit_cast<std::uint64_t>(x);
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

double middle_of_three(const double* values) {
  return std::max(std::min(values[0], values[1]), std::min(std::max(values[0], values[1]), values[2]));
}

// The column's values from row `first` on; for a counter, its gains. Unknown ones repeat the one before.
std::vector<double> levels_of(const SeriesColumn& column, std::size_t first) {
  std::vector<double> levels;
  for (std::size_t row = first; row < column.values.size(); ++row) {
    const double level = column.values[row] - (column.cumulative ? column.values[row > 0 ? row - 1 : 0] : 0);
    levels.push_back(!std::isnan(level) ? level : levels.empty() ? 0 : levels.back());
  }
  return levels;
}

SeriesLine line_of(const Row& row) { return {row.x, row.line, shorten(to_utf8(row.text), kLongestLine)}; }

}  // namespace

SeriesBuilder::SeriesBuilder(Series empty, std::size_t most_rows) : series_(std::move(empty)), most_rows_(most_rows) {}

std::optional<double> SeriesBuilder::last_x() const {
  return series_.x.empty() ? std::nullopt : std::optional(series_.x.back());
}

std::optional<std::size_t> SeriesBuilder::column_for(std::string_view name, std::size_t guess) {
  auto& columns = series_.columns;
  if (guess < columns.size() && columns[guess].metric == name) return guess;
  const auto index =
      static_cast<std::size_t>(std::ranges::find(columns, name, &SeriesColumn::metric) - columns.begin());
  if (index == kMostSeriesColumns) return std::nullopt;
  if (index == columns.size()) {
    columns.push_back(
        {std::string(name), name.starts_with(metric::kCounter), std::vector(series_.x.size(), std::nan(""))});
    states_.emplace_back();
  }
  return index;
}

void SeriesBuilder::add(const Row& row) {
  if (series_.samples == 0) {
    series_.quote.line = row.line;
    series_.quote.text = line_of(row).text;
  }
  series_.x.push_back(row.x);
  for (SeriesColumn& column : series_.columns) column.values.push_back(std::nan(""));
  double jump = 0;
  for (std::size_t i = 0; i < row.readings.size(); ++i) {
    const auto [name, value] = row.readings[i];
    const auto index = std::abs(value) < kLargestValue ? column_for(name, i) : std::nullopt;
    if (!index) continue;
    ColumnState& state = states_[*index];
    SeriesColumn& column = series_.columns[*index];
    if (state.last) {
      const double move = std::abs(value - *state.last);
      const double usual = state.usual_move + (column.cumulative ? 1 : 0.05 * std::abs(*state.last) + 1e-3);
      if (name != metric::kTime) jump = std::max(jump, move / usual);
      state.usual_move += (move - state.usual_move) / 8;
      state.total += row.x >= state.last_x ? gain(*state.last, value) : -gain(value, *state.last);
    }
    state.last = value;
    state.last_x = row.x;
    column.values.back() = column.cumulative ? state.total : value;
  }
  keep_line(row, jump);
  ++series_.samples;
  if (series_.x.size() >= 2 * most_rows_) thin();
}

void SeriesBuilder::keep_line(const Row& row, double jump) {
  auto& lines = series_.lines;
  if (series_.samples % line_stride_ == 0) {
    lines.push_back(line_of(row));
    if (lines.size() > 2 * kLinesOfEachKind) {
      for (std::size_t i = 1; 2 * i < lines.size(); ++i) lines[i] = std::move(lines[2 * i]);
      lines.resize(kLinesOfEachKind + 1);
      line_stride_ *= 2;
    }
  }
  if (jump < 2) return;
  if (jumps_.size() < kLinesOfEachKind) {
    jumps_.push_back({jump, line_of(row)});
  } else if (Jump& least = *std::ranges::min_element(jumps_, {}, &Jump::size); jump > least.size) {
    least = {jump, line_of(row)};
  }
}

void SeriesBuilder::rewind_to(double x) {
  std::size_t size = series_.x.size();
  while (size > 0 && series_.x[size - 1] >= x) --size;
  series_.x.resize(size);
  for (SeriesColumn& column : series_.columns) column.values.resize(size);
  change_.resize(std::min(change_.size(), size));
  std::erase_if(series_.lines, [&](const SeriesLine& line) { return line.x >= x; });
  std::erase_if(jumps_, [&](const Jump& jump) { return jump.line.x >= x; });
}

void SeriesBuilder::score_changes() {
  const std::size_t first = change_.size() - std::min(change_.size(), 2 * kSide);
  change_.resize(series_.x.size());
  for (const SeriesColumn& column : series_.columns) {
    if (column.metric == metric::kTime) continue;
    const std::vector<double> levels = levels_of(column, first);
    double noise = 1e-12;
    for (std::size_t i = 1; i < levels.size(); ++i) {
      noise += (std::abs(levels[i] - levels[i - 1]) + 0.01 * std::abs(levels[i])) / static_cast<double>(levels.size());
    }
    for (std::size_t i = kSide; i + kSide <= levels.size(); ++i) {
      const double change = std::abs(middle_of_three(&levels[i]) - middle_of_three(&levels[i - kSide])) / noise;
      if (change < 4) continue;
      for (std::size_t near = i - kSide; near < i + kSide; ++near) {
        change_[first + near] = std::max(change_[first + near], static_cast<float>(std::min(change, 1e9)));
      }
    }
  }
}

void SeriesBuilder::thin() {
  score_changes();
  const std::size_t size = series_.x.size();
  // The first rows and the last stay; the latter are also the neighbours of the rows to come.
  std::vector<std::size_t> rows(size - 3 * kSide);
  std::iota(rows.begin(), rows.end(), kSide);
  const auto quarter = rows.begin() + static_cast<std::ptrdiff_t>(most_rows_ / 4);
  std::ranges::nth_element(rows, quarter, {}, [&](std::size_t row) { return std::pair(-change_[row], row); });
  const auto unchanged = std::partition(rows.begin(), quarter, [&](std::size_t row) { return change_[row] > 0; });
  const auto end = rows.begin() + static_cast<std::ptrdiff_t>(most_rows_ - 3 * kSide);
  std::ranges::nth_element(unchanged, end, rows.end(), {},
                           [&](std::size_t row) { return std::pair(scramble(series_.x[row]), row); });
  rows.erase(end, rows.end());
  for (std::size_t i = 0; i < kSide; ++i) rows.insert(rows.end(), {i, size - 1 - i, size - 1 - kSide - i});
  std::ranges::sort(rows);
  keep_rows(rows);
}

void SeriesBuilder::keep_rows(const std::vector<std::size_t>& rows) {
  const auto keep = [&]<typename T>(std::vector<T>& values) {
    std::vector<T> kept;
    kept.reserve(rows.size());
    for (const std::size_t row : rows) kept.push_back(values[row]);
    values = std::move(kept);
  };
  change_.resize(series_.x.size());
  keep(change_);
  keep(series_.x);
  for (SeriesColumn& column : series_.columns) keep(column.values);
}

Series SeriesBuilder::finish() && {
  if (series_.x.size() > most_rows_) thin();
  std::vector<std::size_t> rows(series_.x.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return series_.x[row]; });
  keep_rows(rows);
  for (SeriesColumn& column : series_.columns) {
    const auto first = std::ranges::find_if(column.values, [](double value) { return !std::isnan(value); });
    if (!column.cumulative || first == column.values.end()) continue;
    for (const double start = *first; double& value : column.values) value -= start;
  }
  for (Jump& jump : jumps_) series_.lines.push_back(std::move(jump.line));
  const auto position = [](const SeriesLine& line) { return std::pair(line.x, line.line); };
  std::ranges::stable_sort(series_.lines, {}, position);
  series_.lines.erase(std::ranges::unique(series_.lines, {}, position).begin(), series_.lines.end());
  return std::move(series_);
}

SeriesBuilder* SeriesSet::builder_for(const SeriesKey& key) {
  if (const auto found = builders_.find(key); found != builders_.end()) return &found->second;
  if (builders_.size() == kMostSeriesInFile) {
    overflowed_ = true;
    return nullptr;
  }
  Series empty{.who = key.who, .quote = {.file = file_}, .subject = key.subject, .name = key.name};
  return &builders_.emplace(key, SeriesBuilder(std::move(empty))).first->second;
}

void SeriesSet::add(const SeriesKey& key, const Row& row) {
  if (row.readings.empty() || !(std::abs(row.x) < 1e12)) return;
  if (SeriesBuilder* builder = builder_for(key)) builder->add(row);
}

void SeriesSet::add_in_order(const SeriesKey& key, const Row& row) {
  if (row.readings.empty() || !(std::abs(row.x) < 1e12)) return;
  SeriesBuilder* builder = builder_for(key);
  if (builder == nullptr) return;
  if (builder->last_x() > row.x) builder->rewind_to(row.x);
  builder->add(row);
}

Result<void> SeriesSet::move_to(Digest& digest) {
  for (auto& [key, builder] : builders_) digest.series.push_back(std::move(builder).finish());
  builders_.clear();
  if (!overflowed_) return {};
  return fail({.where = file_,
               .what = "some measurements were left out",
               .why = fmt::format("it is about more than {} ranks, devices, ports or processes", kMostSeriesInFile),
               .hint = "split the file"});
}

}  // namespace faultline
