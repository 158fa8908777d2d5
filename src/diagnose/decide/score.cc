#include "diagnose/decide/score.h"

#include <algorithm>
#include <array>
#include <compare>

namespace faultline::analysis {
namespace {

// A fault this long after another is taken to follow from it.
constexpr Duration kLongAfter = 5 * kMinute;
// Trackers and epilogues write about so many lines after a program has ended.
constexpr std::int64_t kClosingLines = 40;

bool is_stop(const Story& story) {
  return story.kind == Kind::kStoppedFromOutside || story.kind == Kind::kSilentUntilStopped;
}

// How long before `b`'s fault `a`'s came; 0 if the clocks do not tell.
Duration head_start(const Situation& s, const Story& a, const Story& b) {
  if (a.kind != Kind::kFault || b.kind != Kind::kFault || !a.instance.empty() || !b.instance.empty()) return 0;
  return lapse(s.job.when(a.line), s.job.when(b.line)).value_or(0);
}

// A process that is waiting or being stopped fails in all sorts of ways, and one that caught its error may have gone
// on.
int promptedness(const Situation& s, const Story& story) {
  if (story.kind != Kind::kFault || story.line.quote == nullptr || story.category == Category::kDeviceHardware)
    return 0;
  const Process& process = s.job.processes[story.line.writer];
  const bool is_in_doubt =
      story.doubts.contains(Doubt::kWasHandled) || (process.stop != nullptr && story.weight != Weight::kNamed);
  return !process.waiting.empty() ? 2 : is_in_doubt ? 1 : 0;
}

// Greater means that the first is the better.
using Criterion = std::weak_ordering (*)(const Situation& s, const Story& a, const Story& b);

constexpr auto kCriteria = std::to_array<Criterion>({
    // What a source states beats what is traced, and that what only fits.
    [](const Situation&, const Story& a, const Story& b) -> std::weak_ordering { return b.grounds <=> a.grounds; },
    // A process that dies breaks paths and comparisons too, so its own word, or its node's, comes before theirs.
    [](const Situation&, const Story& a, const Story& b) -> std::weak_ordering {
      const auto is_own = [](const Story& one) { return one.weight >= Weight::kCrash || one.is_led_by_node; };
      return is_own(a) <=> is_own(b);
    },
    // A cause comes first.
    [](const Situation& s, const Story& a, const Story& b) -> std::weak_ordering {
      const Duration lead = head_start(s, a, b);
      return (std::abs(lead) > kClearlyFirst ? lead : 0) <=> 0;
    },
    [](const Situation& s, const Story& a, const Story& b) -> std::weak_ordering {
      return promptedness(s, b) <=> promptedness(s, a);
    },
    // The more specific: nothing in a program breaks hardware, and a known fault says more than a bare crash.
    [](const Situation&, const Story& a, const Story& b) -> std::weak_ordering {
      const auto says = [](const Story& one) {
        return std::tuple(one.category == Category::kDeviceHardware, one.weight, -static_cast<int>(one.kind));
      };
      return says(a) <=> says(b);
    },
    // It explains more waits; more sources agree on it.
    [](const Situation&, const Story& a, const Story& b) -> std::weak_ordering {
      return std::pair(a.waiters, a.sources) <=> std::pair(b.waiters, b.sources);
    },
    // It was written first.
    [](const Situation& s, const Story& a, const Story& b) -> std::weak_ordering {
      const bool are_lines = a.line.quote != nullptr && b.line.quote != nullptr;
      return (are_lines && s.job.precedes(a.line, b.line).value_or(false)) <=>
             (are_lines && s.job.precedes(b.line, a.line).value_or(false));
    },
});

void doubt_own_fault(const Situation& s, const Story& story, std::set<Doubt>& doubts) {
  const Job& job = s.job;
  const Event& event = *story.event;
  const bool is_waited_for = story.waiters > 0;
  const bool launcher_agrees =
      std::ranges::any_of(story.at, [&](ProcessId id) { return job.processes[id].exit != nullptr; });
  if (!is_waited_for && !launcher_agrees) {
    if (!event.captures.contains(mark::kRaised) && story.at.size() < 2) doubts.insert(Doubt::kEndUnconfirmed);
    if (event.steps_after > 0 || job.lines_after(last_quote(event)) > kClosingLines)
      doubts.insert(Doubt::kProgressAfter);
  }
  const Process& process = job.processes[story.at.front()];
  if (!is_waited_for && !s.waits.blame.victims.empty() && process.rank &&
      story.at.size() < s.waits.blame.victims.size())
    doubts.insert(Doubt::kWaitsLeadElsewhere);
  const bool is_shared = story.at.size() > 1 || event.count > 1 || event.captures.contains(mark::kEveryRank) ||
                         s.meanings.of(event)->scope >= Scope::kNode;
  if (!process.rank && !is_shared && std::ranges::count_if(job.processes, &Process::is_worker) > 1)
    doubts.insert(Doubt::kWhichRank);
}

void doubt_cut_logs(const Situation& s, const Story& story, std::set<Doubt>& doubts) {
  const bool is_proven = story.event != nullptr && doubts.empty();
  for (ProcessId id = 0; id < s.job.processes.size() && !is_proven; ++id) {
    const Process& process = s.job.processes[id];
    if (!process.is_cut_short) continue;
    const bool is_plain_victim = !process.waiting.empty() && !story.is_at(id) && !story.places.empty();
    const bool holds = story.category == Category::kRemote || story.shows != Outcome::kFailed || is_plain_victim;
    doubts.insert(holds ? Doubt::kReadInPart : Doubt::kCauseMayBeCutOff);
  }
}

}  // namespace

bool is_vetoed(const Situation& s, const Story& story, std::span<const Story> all) {
  // The loss of a node explains the standstill that follows it.
  if (!is_stop(story) || !story.places.empty()) return false;
  // What a launcher or scheduler does after a task died is clean-up.
  const auto died_before = [&](const Story& other) {
    if ((other.kind != Kind::kFault && other.kind != Kind::kUnknownError) || other.shows != Outcome::kFailed ||
        other.line.quote == nullptr)
      return false;
    const Process& process = s.job.processes[other.line.writer];
    const bool is_certain = process.exit != nullptr || other.event->captures.contains(mark::kRaised);
    return (is_certain || story.grounds != Grounds::kStated) &&
           s.job.precedes(other.line, story.line)
               .value_or(other.weight != Weight::kBareExit && promptedness(s, other) == 0);
  };
  // A script's helper may fail and the job still run into its limit, but a crash ends it.
  const Stream stream = s.job.stream_of(*story.line.quote);
  const Life* exit = stream.first_exit;
  const bool follows_exit = exit != nullptr && (exit->signal || story.grounds != Grounds::kStated) &&
                            exit->quote.line < story.line.quote->line &&
                            (stream.last_step == nullptr || stream.last_step->quote.line < exit->quote.line);
  const auto tells_more = [](const Story& other) { return !is_stop(other) && other.shows == Outcome::kFailed; };
  return s.stood_still() || std::ranges::any_of(all, died_before) ||
         (follows_exit && std::ranges::any_of(all, tells_more));
}

bool beats(const Situation& s, const Story& a, const Story& b) {
  for (const Criterion criterion : kCriteria) {
    if (const std::weak_ordering order = criterion(s, a, b); std::is_neq(order)) return std::is_gt(order);
  }
  return false;
}

bool is_near_rival(const Situation& s, const Story& winner, const Story& loser) {
  const bool is_clean_up = promptedness(s, loser) > 0 && loser.weight <= Weight::kCrash;
  const bool is_same_fault =
      loser.category == winner.category && (loser.places.empty() || loser.places == winner.places);
  return loser.grounds == winner.grounds && winner.grounds <= Grounds::kTraced && loser.shows == Outcome::kFailed &&
         !is_clean_up && !is_same_fault && head_start(s, winner, loser) <= kLongAfter;
}

std::set<Doubt> doubts_about(const Situation& s, const Story& story) {
  std::set<Doubt> doubts = story.doubts;
  if (story.kind == Kind::kFault && !story.is_led_by_node && !story.at.empty()) doubt_own_fault(s, story, doubts);
  doubt_cut_logs(s, story, doubts);
  if (s.job.ranks_are_assumed && std::ranges::any_of(story.places, [](const Place& p) { return p.rank.has_value(); }))
    doubts.insert(Doubt::kRankAssumed);
  const Collection& seen = s.backdrop.collection;
  if (seen.mixes_redactions) doubts.insert(Doubt::kMixedRedactions);
  const bool rests_on_silence = story.event == nullptr || story.category == Category::kProcessCrash;
  if (rests_on_silence &&
      std::ranges::any_of(story.places, [&](const Place& p) { return seen.absent.contains(p.node); }))
    doubts.insert(Doubt::kNodeLogsMissing);
  return doubts;
}

}  // namespace faultline::analysis
