#include "diagnose/runs/clock_steps.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "base/strings.h"
#include "diagnose/runs/timeline.h"
#include "model/metrics.h"
#include "read/jobs/path_hints.h"

namespace faultline::analysis {
namespace {

// The hosts that write to one file may differ by less, and so may a line and the one that it overtook.
constexpr Duration kDisorder = 5 * kMinute;
constexpr std::size_t kMostClocks = 8;

struct Stamped {
  Quote* quote = nullptr;
  bool is_prompt = false;   // it stands where it was written, and its stamp is of that moment
  bool may_retell = false;  // its stamp may be that of something long past
  Duration shift = 0;
};

// Only what a process or launcher logs about a failure is sure not to have waited in a buffer. A report that is printed
// again has its first stamp somewhere inside.
template <typename Fact>
bool is_prompt(const Fact& fact) {
  const std::string_view text = fact.quote.text;
  if constexpr (std::is_same_v<Fact, Life>) {
    return fact.change == Change::kToldToStop || fact.change == Change::kStarted ||
           (fact.change == Change::kExited && !fact.who.rank);
  } else if constexpr (std::is_same_v<Fact, Event> || std::is_same_v<Fact, Wait>) {
    const std::size_t clock =
        text.find(fmt::format("{:02}:", to_civil(*fact.quote.time - fact.quote.shift * kMinute).minute));
    return clock < 36 + (text.starts_with("[ERROR] ") ? 32 : 0) && !contains(text.substr(0, clock), ": [PID") &&
           !(text.starts_with('E') && contains(text.substr(0, 8), ": "));
  }
  return false;
}

template <typename Fact>
bool may_retell(const Fact& fact) {
  if constexpr (std::is_same_v<Fact, Life>) return fact.change == Change::kExited;
  return !std::is_same_v<Fact, Progress> && !std::is_same_v<Fact, Member>;
}

// The least by which two clocks can differ that is `ahead` or more. None differ by half an hour.
Duration step_of(Duration ahead) { return std::max(kHour, (ahead + kZoneStep - 1) / kZoneStep * kZoneStep); }

// Of the shifts that are known, the one that brings `time` shortly before `bound`; else `current`, if that keeps it
// before; else the least that does.
Duration shift_before(Time time, Time bound, Duration current, std::vector<Duration>& steps) {
  const auto fits = [&](Duration shift) { return time + shift <= bound + (steps.empty() ? kDisorder : kMinute); };
  const auto is_near = [&](Duration shift, Duration step) { return fits(shift) && time + shift > bound - step / 2; };
  for (const Duration step : steps) {
    for (const Duration shift : {current, Duration{0}, -step, step}) {
      if (is_near(shift, step)) return shift;
    }
  }
  if (fits(current) || time + current - bound > kSameRunWithin) return current;
  for (const Duration step : steps) {
    if (fits(current - step)) return current - step;
  }
  const Duration step = step_of(time + current - bound - kDisorder);
  if (steps.size() < kMostClocks) steps.push_back(step);
  return current - step;
}

// From the end. No line can be later than a prompt one after it, nor than all the others.
void walk_back(std::span<Stamped> lines, std::vector<Duration>& steps) {
  const Time began = *lines.front().quote->time;
  std::optional<Time> prompt;
  std::optional<Time> latest;
  Duration current = 0;
  for (std::size_t i = lines.size(); i-- > 0;) {
    Stamped& line = lines[i];
    const Time time = *line.quote->time;
    if (latest) current = shift_before(time, std::min(prompt.value_or(*latest), *latest), current, steps);
    line.shift = current;
    if (line.may_retell && !line.is_prompt) continue;
    if (line.is_prompt) prompt = latest = std::min(prompt.value_or(time + current), time + current);
    latest = std::max(latest.value_or(time + current), time + current);
    // Another node's log of the same run was pasted here.
    if (i > 0 && std::abs(time - began) < kStartUp && *lines[i - 1].quote->time > time + kDisorder) {
      prompt.reset();
      latest.reset();
    }
  }
  // The nodes' own logs are on the clock of the failure, which a summary after it need not be.
  const auto last = std::find_if(lines.rbegin(), lines.rend(), [](const Stamped& line) { return line.is_prompt; });
  const Duration anchor = last == lines.rend() || last->shift < 0 ? 0 : last->shift;
  for (Stamped& line : lines) line.shift -= anchor;
}

void undo_in_series(Series& series) {
  const auto times = std::ranges::find(series.columns, metric::kTime, &SeriesColumn::metric);
  if (series.subject != Subject::kSteps || times == series.columns.end()) return;
  double shift = 0;
  for (std::size_t row = times->values.size(); row-- > 1;) {
    const double ahead = (times->values[row - 1] + shift - times->values[row]) * kSecond;
    if (ahead > kDisorder && ahead < kSameRunWithin)
      shift -= static_cast<double>(step_of(std::llround(ahead) - kMinute)) / kSecond;
    times->values[row - 1] += shift;
  }
}

}  // namespace

void shift_by(Quote& quote, int minutes) {
  *quote.time += minutes * kMinute;
  quote.shift += minutes;
}

void undo_clock_steps(Digest& digest) {
  using Stream = std::tuple<std::string_view, std::string_view, std::optional<int>>;  // file, node and task
  std::map<Stream, std::vector<Stamped>> streams;
  auto stream = streams.end();
  const auto collect = [&]<typename Fact>(std::vector<Fact>& facts) {
    for (Fact& fact : facts) {
      if (!belongs_to_job(fact) || fact.quote.line == 0) continue;
      const Stream name{fact.quote.file, fact.quote.node, fact.who.task};
      if (stream == streams.end() || stream->first != name) stream = streams.try_emplace(name).first;
      const auto add = [&](Quote& quote, bool is_first) {
        if (quote.time) stream->second.push_back({&quote, is_first && is_prompt(fact), may_retell(fact)});
      };
      add(fact.quote, true);
      if constexpr (std::is_same_v<Fact, Event>) {
        if (fact.last) add(*fact.last, false);
      } else if constexpr (std::is_same_v<Fact, Wait>) {
        for (Quote& detail : fact.details) add(detail, false);
      }
    }
  };
  for_each_job_list([&](auto list) { collect(digest.*list); });
  collect(digest.tails);
  std::erase_if(streams, [](const auto& one) { return one.second.empty(); });

  struct Step {
    Time ended = 0;
    Duration shift = 0;  // of its first line
  };
  std::map<Time, Step> step_by_start;
  const auto is_shifted = [](const Stamped& line) { return line.shift != 0; };
  for (auto& [name, lines] : streams) {
    std::ranges::stable_sort(lines, {}, [](const Stamped& line) { return line.quote->line; });
    if (hints_from(std::get<0>(name)).cann_pid) {
      for (Stamped& line : lines) line.is_prompt = true;
    }
    std::vector<Duration> steps;
    walk_back(lines, steps);
    // A clock that shows only early in the file also explains its later lines.
    if (!steps.empty()) walk_back(lines, steps);
    if (is_shifted(lines.front()))
      step_by_start[*lines.front().quote->time] = {*lines.back().quote->time, lines.front().shift};
  }
  for (auto& [name, lines] : streams) {
    const Time began = *lines.front().quote->time;
    const auto peer = step_by_start.lower_bound(began - kStartUp);
    const auto is_unexplained = [&] {
      return peer != step_by_start.end() && peer->first < began + kStartUp && std::ranges::none_of(lines, is_shifted);
    };
    // In a log that began with one of those, a small step back is the same one.
    if (is_unexplained()) {
      std::vector<Duration> steps{std::abs(peer->second.shift)};
      walk_back(lines, steps);
    }
    // If it has none, and ended as the other did by the old clock, it never saw the new one.
    const bool follows = is_unexplained() && std::abs(*lines.back().quote->time + peer->second.shift -
                                                      peer->second.ended) < std::abs(peer->second.shift) / 2;
    for (const Stamped& line : lines)
      shift_by(*line.quote, static_cast<int>((follows ? peer->second.shift : line.shift) / kMinute));
  }
  for (Wait& wait : digest.waits) {
    const Duration ahead =
        wait.since && wait.quote.time ? *wait.since + wait.quote.shift * kMinute - *wait.quote.time : 0;
    if (ahead > kDisorder && ahead < kSameRunWithin) *wait.since -= step_of(ahead);
  }
  for (Series& series : digest.series) undo_in_series(series);
}

}  // namespace faultline::analysis
