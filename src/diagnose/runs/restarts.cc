#include "diagnose/runs/restarts.h"

#include <algorithm>

#include "diagnose/runs/timeline.h"

namespace faultline::analysis {
namespace {

constexpr std::size_t kMostStartingTogether = 256;
// A file that starts after this much silence is of a new run, even if it takes nothing over from the old one.
constexpr Duration kLongSilence = kHour;
// A launcher's other ranks may still print for a while after the first has failed.
constexpr Duration kWindingDown = kMinute;

// The latest of the sorted `times` that is at least `from` and before `to`.
std::optional<Time> latest_within(const std::vector<Time>& times, Time from, Time to) {
  const auto after = std::lower_bound(times.begin(), times.end(), to);
  return after != times.begin() && *(after - 1) >= from ? std::optional(*(after - 1)) : std::nullopt;
}

}  // namespace

void RestartFinder::note_activity(const Who& who, const Quote& quote) {
  if (!quote.time) return;
  all_times_.push_back(*quote.time);
  if (who.pid) by_pid_[*who.pid].times.push_back(*quote.time);
}

void RestartFinder::add(const Member& member) {
  note_activity(member.who, member.quote);
  if (!member.who.pid || !member.quote.time) return;
  Activity& activity = by_pid_[*member.who.pid];
  activity.is_member = true;
  if (member.who.device && member.who.host.empty()) activity.device = member.who.device;
}

void RestartFinder::add(const Event& event) {
  note_activity(event.who, event.quote);
  if (event.who.pid && event.quote.time) by_pid_[*event.who.pid].has_error = true;
}

void RestartFinder::add(const Wait& wait) {
  note_activity(wait.who, wait.quote);
  if (wait.quote.time) endings_.push_back(*wait.quote.time);
}

void RestartFinder::add(const Progress& progress) {
  note_activity(progress.who, progress.quote);
  if (!progress.quote.time || !progress.group.empty()) return;
  steps_.push_back(*progress.quote.time);
  spans_.push_back({.begin = steps_.back(), .end = steps_.back(), .is_work = true});
}

void RestartFinder::add(const Life& life) {
  note_activity(life.who, life.quote);
  if (!life.quote.time) return;
  const Time time = *life.quote.time;
  const Who& who = life.who;
  if (life.change == Change::kStarted && who.pid && !who.rank) {
    by_pid_[*who.pid].starts.push_back(time);
  } else if (life.change == Change::kStarted) {
    spans_.push_back({time, time, who.rank ? Slot{Slot::Kind::kRank, *who.rank} : Slot{}, who.pid});
  } else if (life.change != Change::kActive && life.change != Change::kRecovered) {
    endings_.push_back(time);
  }
  if (life.change == Change::kToldToStop && who.pid) stops_.push_back(time);
  if (life.change != Change::kExited) return;
  failures_.push_back(time);
  if (who.rank && who.pid) spans_.push_back({time, time, {Slot::Kind::kExitOfRank, *who.rank}, who.pid});
}

// Containers hand out the same pids again, so a pid that starts twice is two processes.
void RestartFinder::add_spans_of_processes() {
  for (auto& [pid, activity] : by_pid_) {
    std::sort(activity.times.begin(), activity.times.end());
    // Compilers, data loaders and tools come and go; but a rank may also fail before it joins any group.
    if (!activity.is_member && activity.has_error && !activity.starts.empty())
      spans_.push_back({activity.times.front(), activity.times.front()});
    if (!activity.is_member) continue;
    std::sort(activity.starts.begin(), activity.starts.end());
    const Slot slot = activity.device ? Slot{Slot::Kind::kDevice, *activity.device} : Slot{};
    Time begin = activity.times.front();
    for (std::size_t i = 1; i < activity.starts.size(); ++i) {
      if (activity.starts[i] - begin < 10 * kSecond) continue;
      spans_.push_back({begin, latest_within(activity.times, begin, activity.starts[i]).value_or(begin), slot});
      begin = activity.starts[i];
    }
    spans_.push_back({begin, activity.times.back(), slot});
  }
}

bool RestartFinder::is_second_holder(const Span& holder, const Span& span) const {
  if (holder.end >= span.begin) return false;
  if (span.slot.kind == Slot::Kind::kDevice) return true;
  if (holder.pid && span.pid) return holder.pid != span.pid;
  // A script may introduce itself twice, but not with steps in between.
  return latest_within(steps_, holder.end, span.begin).has_value();
}

std::vector<Time> RestartFinder::cuts() && {
  add_spans_of_processes();
  for (std::vector<Time>* times : {&failures_, &endings_, &stops_, &files_began_, &steps_, &all_times_})
    std::sort(times->begin(), times->end());
  std::stable_sort(spans_.begin(), spans_.end(), [](const Span& a, const Span& b) { return a.begin < b.begin; });
  std::vector<Time> alive_until;  // of all spans up to each
  for (const Span& span : spans_)
    alive_until.push_back(std::max(span.end, alive_until.empty() ? span.end : alive_until.back()));

  std::vector<Time> cuts;
  std::map<Slot, const Span*> holders;
  for (std::size_t i = 0; i < spans_.size(); ++i) {
    const Span& span = spans_[i];
    const Time attempt_began = cuts.empty() ? all_times_.front() : cuts.back();
    const auto holder = span.slot.kind == Slot::Kind::kNone ? holders.end() : holders.find(span.slot);
    const bool takes_over = holder != holders.end() && is_second_holder(*holder->second, span);
    const bool is_exit = span.slot.kind == Slot::Kind::kExitOfRank;
    const std::optional<Time> previous = latest_within(all_times_, attempt_began, span.begin);
    // Within a file, a leap in time may be the clock's.
    const std::optional<Time> opened = latest_within(files_began_, span.begin - kStartUp, span.begin + 1);
    const bool after_failure =
        !is_exit && (latest_within(failures_, attempt_began, span.begin - (span.is_work ? kWindingDown : kSecond)) ||
                     (opened && span.is_work && latest_within(stops_, attempt_began, *opened - kSecond / 2)));
    const bool after_silence = !is_exit && !span.is_work && opened && previous && span.begin - *previous > kLongSilence;

    std::size_t first = i;  // of the new attempt, whose other processes may have started a little earlier
    while (takes_over && !is_exit && first > 0 && i - first < kMostStartingTogether && !spans_[first - 1].is_work &&
           spans_[first - 1].begin - holder->second->end > span.begin - spans_[first - 1].begin &&
           span.begin - spans_[first - 1].begin < kStartUp && spans_[first - 1].slot.kind != Slot::Kind::kExitOfRank) {
      --first;
    }
    const Time begin = spans_[first].begin;
    if ((takes_over || after_failure || after_silence) && (first == 0 || alive_until[first - 1] < begin || is_exit)) {
      // Untimed lines take the time of their neighbours, so the cut stays close to whichever side is known.
      const Time search_to = is_exit ? std::min(begin, holder->second->end + 2 * kSecond) : begin;
      const std::optional<Time> ended = latest_within(endings_, attempt_began, search_to);
      const Time last_alive = first == 0 || is_exit ? attempt_began : alive_until[first - 1];
      cuts.push_back(std::max(last_alive + 1, ended && *ended >= last_alive ? *ended + 1 : begin - kMinute));
      holders.clear();
      for (; first < i; ++first) holders[spans_[first].slot] = &spans_[first];
    }
    holders[span.slot] = &span;
  }
  for (const auto& [ended, began] : known_cuts_) {
    const auto next = std::ranges::upper_bound(cuts, ended - kWindingDown);
    const bool is_known = std::any_of(next, std::ranges::upper_bound(cuts, began + 1), [&, ended = ended](Time cut) {
      return !latest_within(steps_, cut, ended) && !latest_within(failures_, cut, ended);
    });
    if (!is_known) cuts.insert(std::ranges::upper_bound(cuts, ended), ended + 1);
  }
  return cuts;
}

}  // namespace faultline::analysis
