#include "diagnose/performance/step_table.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/strings.h"
#include "model/metrics.h"

namespace faultline::performance {
namespace {

constexpr std::size_t kMostTimers = 32;

TimerKind kind_of(std::string_view name) {
  const auto mentions = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return contains(name, word); });
  };
  if (mentions({"data", "load", "input", "fetch", "preprocess", "batch_gen"})) return TimerKind::kOwnWork;
  if (mentions({"wait", "comm", "sync", "reduce", "gather", "barrier", "idle", "recv", "ccl", "collective"})) {
    return TimerKind::kWaiting;
  }
  return TimerKind::kEither;
}

bool is_timer(const SeriesColumn& column) { return column.metric.starts_with(metric::kTimer); }

std::size_t shared_prefix(std::string_view left, std::string_view right) {
  return static_cast<std::size_t>(std::ranges::mismatch(left, right).in1 - left.begin());
}

// Seconds a step between the rows, by the clock.
Values pace_of(const Track& track) {
  const Values times = track.column(metric::kTime);
  Values pace(times.size(), kUnknown);
  for (std::size_t row = 1; row < times.size(); ++row) {
    pace[row] = (times[row] - times[row - 1]) / (track.x[row] - track.x[row - 1]);
  }
  return pace;
}

// The step's own timer; else the clock's pace, if the clock is fine enough; else the sum of the parts.
Values whole_step_of(const Track& track) {
  if (track.has(metric::kStepTimer)) return track.column(metric::kStepTimer);
  if (Values pace = pace_of(track); quantile(pace, 0.05) > 0) return pace;
  Values sum(track.x.size(), 0);
  for (const SeriesColumn& column : track.columns) {
    for (std::size_t row = 0; row < sum.size() && is_timer(column); ++row) sum[row] += column.values[row];
  }
  return sum;
}

Values common_steps(const std::vector<const Track*>& run) {
  std::map<double, std::size_t> counts;
  for (const Track* track : run) {
    const Values whole = whole_step_of(*track);
    const Values batch = track->column(metric::kBatch);
    for (std::size_t row = 0; row < whole.size(); ++row) {
      const bool other_batch = batch[row] < batch.back() || batch[row] > batch.back();
      if (whole[row] > 1e-9 && !other_batch) ++counts[track->x[row]];
    }
  }
  Values steps;
  for (const auto& [step, count] : counts) {
    if (2 * count >= run.size()) steps.push_back(step);
  }
  return steps;
}

// The part of each step that no timer covers. Nothing if the timers overlap.
std::optional<Timer> untimed_part(const std::vector<Timer>& parts, const Timer& whole) {
  Timer rest{.kind = TimerKind::kUntimed, .ranks = whole.ranks};
  for (const Timer& part : parts) {
    for (std::size_t rank = 0; rank < rest.ranks.size(); ++rank) {
      for (std::size_t row = 0; row < whole.median.size(); ++row) {
        if (!std::isnan(part.median[row])) rest.ranks[rank][row] -= part.ranks[rank][row];
      }
    }
  }
  rest.median = across(rest.ranks, 0.5);
  if (parts.empty() || !(median(rest.median) > -0.02 * median(whole.median))) return std::nullopt;
  return rest;
}

}  // namespace

std::vector<std::vector<const Track*>> runs_of(std::span<const Track> tracks) {
  std::optional<int> last_attempt;
  for (const Track& track : tracks) last_attempt = std::max(last_attempt, track.first().who.attempt);
  std::vector<const Track*> sorted;
  for (const Track& track : tracks) {
    if (!track.first().who.attempt || track.first().who.attempt == last_attempt) sorted.push_back(&track);
  }
  std::ranges::stable_sort(sorted, {}, [](const Track* track) { return track->first().quote.file.view(); });

  struct Run {
    std::vector<const Track*> tracks;
    std::set<std::pair<std::string, int>> names;
  };
  std::vector<Run> runs;
  std::vector<std::vector<const Track*>> result;
  for (const Track* track : sorted) {
    const Who& who = track->first().who;
    if (!who.rank && !who.local_rank) {
      result.push_back({track});
      continue;
    }
    const auto name =
        who.rank ? std::pair(std::string(), *who.rank) : std::pair(track->machine() + "/", *who.local_rank);
    // Files of one run lie together, so of the latest runs that lack this rank it joins the one with the nearest path.
    const auto nearness = [&](const Run& run) {
      return run.names.contains(name)
                 ? 0
                 : 1 + shared_prefix(run.tracks.back()->first().quote.file, track->first().quote.file);
    };
    const auto latest = std::span(runs).last(std::min<std::size_t>(runs.size(), 16));
    const auto nearest = std::ranges::max_element(latest, {}, nearness);
    Run& run = nearest != latest.end() && nearness(*nearest) > 0 ? *nearest : runs.emplace_back();
    run.tracks.push_back(track);
    run.names.insert(name);
  }
  for (Run& run : runs) {
    std::ranges::stable_sort(run.tracks, {}, [](const Track* track) { return track->first().who.rank; });
    result.push_back(std::move(run.tracks));
  }
  std::ranges::stable_sort(result, std::greater(), &std::vector<const Track*>::size);
  return result;
}

StepTable line_up(std::vector<const Track*> run) {
  std::erase_if(run, [](const Track* track) { return std::ranges::none_of(track->columns, is_timer); });
  StepTable table{.ranks = run, .steps = common_steps(run)};
  Timer whole{.name = "step", .kind = TimerKind::kWholeStep};
  std::set<std::string> names;
  for (const Track* track : run) {
    whole.ranks.push_back(values_at(track->x, whole_step_of(*track), table.steps, 0));
    for (double& time : whole.ranks.back()) time = time > 1e-9 ? time : kUnknown;
    for (const SeriesColumn& column : track->columns) {
      if (is_timer(column) && column.metric != metric::kStepTimer && names.size() < kMostTimers)
        names.insert(column.metric);
    }
  }
  whole.median = across(whole.ranks, 0.5);
  for (const std::string& column : names) {
    const std::string name = column.substr(metric::kTimer.size());
    Timer& timer = table.timers.emplace_back(Timer{name, kind_of(name)});
    for (const Track* track : run) timer.ranks.push_back(track->column_at(column, table.steps, 0));
    timer.median = across(timer.ranks, 0.5);
  }
  if (auto rest = untimed_part(table.timers, whole)) table.timers.push_back(std::move(*rest));
  table.timers.push_back(std::move(whole));
  if (run.empty()) return table;

  table.times = run.front()->column_at(metric::kTime, table.steps, 0);
  // Timers without a unit were taken for seconds. A step cannot last longer than the clock allows.
  const double excess = median(table.whole().median) / median(pace_of(*run.front()));
  if (excess > 300 && excess < 3000) {
    for (Timer& timer : table.timers) {
      for (double& value : timer.median) value /= 1000;
      for (Values& rank : timer.ranks) std::ranges::for_each(rank, [](double& value) { value /= 1000; });
    }
  }
  return table;
}

}  // namespace faultline::performance
