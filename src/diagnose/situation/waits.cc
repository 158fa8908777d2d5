// A process reports one wait in several places (its CANN log, its traceback, its dump), each with some of the fields.
#include <algorithm>

#include "base/strings.h"
#include "diagnose/situation/endings.h"
#include "model/attribute_keys.h"

namespace faultline::analysis {
namespace {

// Streams that are held up by one fault time out together; what comes later is clean-up.
constexpr Duration kSameIncident = 2 * kMinute;
// A process that stopped saying "still waiting" this long before the others no longer was.
constexpr Duration kNoLongerWaiting = 15 * kMinute;

struct Report {
  const Wait* wait = nullptr;
  std::optional<GroupId> group;
  int detail = 0;
};

class WaitSettler {
 public:
  WaitSettler(Job& job, PeerFinder& peers) : job_(job), peers_(peers) {
    for (ProcessId id = 0; id < job.processes.size(); ++id) {
      for (const Wait* wait : job.processes[id].waits) {
        if (wait->group.empty() && wait->tag.empty() && wait->phase == Phase::kExecution && wait->rank) {
          unnamed_groups_are_world_ &= wait->rank == job.processes[id].rank;
        }
        if (wait->end == WaitEnd::kStillWaiting) still_waiting_.note(job.when(id, wait->quote.time));
      }
    }
  }

  void settle(ProcessId id) {
    std::vector<Report> reports;
    for (const Wait* wait : job_.processes[id].waits) {
      if (is_current(id, *wait)) reports.push_back(report_of(id, *wait));
    }
    if (reports.empty()) return;
    drop_clean_up(reports);
    std::stable_sort(reports.begin(), reports.end(), [](const Report& a, const Report& b) {
      // The library's own log is shorter to quote than the exception that repeats it.
      return std::pair(a.detail, !a.wait->details.empty()) > std::pair(b.detail, !b.wait->details.empty());
    });
    std::vector<Waiting> waiting;
    for (const Report& report : reports) {
      const auto same =
          std::find_if(waiting.begin(), waiting.end(), [&](const Waiting& one) { return one.group == report.group; });
      if (waiting.empty() || (same == waiting.end() && report.detail >= kFullDetail)) {
        fill(id, waiting.emplace_back(Waiting{.end = report.wait->end, .group = report.group}), *report.wait);
        continue;
      }
      Waiting& into = same == waiting.end() ? waiting.front() : *same;
      // Another library's report of the same hold-up counts its collectives in its own way.
      const std::optional<std::int64_t> sequence = report.wait->sequence;
      if (same != waiting.end() || !sequence || sequence == into.sequence) {
        fill(id, into, *report.wait);
      } else {
        into.end = std::min(into.end, report.wait->end);
      }
    }
    for (Waiting& one : waiting) {
      finish(id, one);
      job_.anyone_timed_out |= one.end == WaitEnd::kTimedOut;
    }
    job_.processes[id].waiting = std::move(waiting);
  }

 private:
  static constexpr int kFullDetail = 3;

  [[nodiscard]] bool is_current(ProcessId id, const Wait& wait) const {
    if (was_outlived(job_, {id, &wait.quote})) return false;
    if (wait.end == WaitEnd::kTimedOut) return true;
    // Once the work is done, the ranks leave one by one and lose each other.
    if (job_.finish.quote != nullptr && (wait.end == WaitEnd::kStillWaiting || job_.processes[id].exit == nullptr))
      return false;
    const Process& process = job_.processes[id];
    const Member* farewell = process.farewell();
    if (wait.end == WaitEnd::kStillWaiting && farewell != nullptr && farewell->quote.time > wait.quote.time)
      return false;
    const When last = still_waiting_.last_on(job_.clock_of(id));
    return wait.end != WaitEnd::kStillWaiting ||
           lapse(job_.when(id, wait.quote.time), last).value_or(0) < kNoLongerWaiting;
  }

  [[nodiscard]] Report report_of(ProcessId id, const Wait& wait) const {
    Report report{&wait, peers_.group_of(id, wait.group, wait.tag, wait.phase, wait.rank)};
    const bool named = report.group.has_value();
    if (!named && wait.group.empty() && wait.tag.empty() && wait.sequence && unnamed_groups_are_world_)
      report.group = kWorld;
    const bool members_known =
        named && job_.groups[*report.group].size && (*report.group != kWorld || !wait.operation.empty());
    const bool says_where = !wait.group.empty() || !wait.tag.empty() || wait.phase == Phase::kInit;
    report.detail = !wait.peers.empty()                  ? kFullDetail + 1
                    : members_known && says_where        ? kFullDetail
                    : named                              ? 2
                    : wait.sequence || !wait.tag.empty() ? 1
                                                         : 0;
    // A line that gives the group's name outranks one from which it was only assumed.
    if (!named && report.group &&
        std::any_of(job_.processes[id].waits.begin(), job_.processes[id].waits.end(),
                    [&](const Wait* other) { return !other->group.empty() && other->sequence == wait.sequence; })) {
      report.group.reset();
    }
    return report;
  }

  static void drop_clean_up(std::vector<Report>& reports) {
    std::optional<Time> first;
    for (const Report& report : reports) {
      const std::optional<Time> time = report.wait->quote.time;
      if (time && report.wait->end != WaitEnd::kStillWaiting && report.detail > 0)
        first = std::min(first.value_or(*time), *time);
    }
    std::erase_if(reports,
                  [&](const Report& report) { return first && report.wait->quote.time > *first + kSameIncident; });
  }

  void fill(ProcessId id, Waiting& into, const Wait& wait) {
    if (!into.phase) into.phase = wait.phase;
    if (into.operation.empty()) into.operation = wait.operation;
    if ((into.arguments == nullptr || into.arguments->empty()) && into.operation == wait.operation)
      into.arguments = &wait.arguments;
    if (!into.sequence) into.sequence = wait.sequence;
    if (!into.since) into.since = wait.since;
    if (!into.timeout) into.timeout = wait.timeout;
    if (!into.reported || (wait.end < into.end && wait.quote.time)) into.reported = wait.quote.time;
    into.end = std::min(into.end, wait.end);
    into.quotes.push_back(&wait.quote);
    for (const Quote& detail : wait.details) {
      into.quotes.push_back(&detail);
      if (detail.time && into.reported == wait.quote.time) into.reported = std::min(into.reported, detail.time);
    }
    for (const Peer& peer : wait.peers) {
      for (const ProcessId found : peers_.find(id, peer, into.group)) {
        if (found != id && std::find(into.peers.begin(), into.peers.end(), found) == into.peers.end())
          into.peers.push_back(found);
      }
    }
  }

  void finish(ProcessId id, Waiting& waiting) const {
    const Process& process = job_.processes[id];
    const bool in_set_up = waiting.phase == Phase::kInit || waiting.phase == Phase::kLinkSetup;
    const std::optional<double> seconds =
        to_double(process.value_of(in_set_up ? attribute::kConnectTimeout : attribute::kExecutionTimeout));
    const bool is_own_timer = waiting.since && waiting.reported && waiting.timeout &&
                              std::abs(*waiting.reported - *waiting.since - *waiting.timeout) < kMinute;
    if (seconds > 0 && *seconds < 1e7 && !is_own_timer) waiting.timeout = static_cast<Duration>(*seconds * kSecond);
    if (waiting.group || waiting.sequence || waiting.phase != Phase::kExecution) return;
    // Gloo's errors name no collective, but its dump shows the last one that was entered.
    for (const Progress* progress : process.progress) {
      if (progress->operation.empty()) continue;
      waiting.group = peers_.group_of(id, progress->group, {}, waiting.phase, std::nullopt);
      waiting.sequence = progress->entered;
      waiting.operation = progress->operation;
      waiting.arguments = &progress->arguments;
      waiting.quotes.insert(waiting.quotes.begin(), &progress->quote);
    }
  }

  Job& job_;
  PeerFinder& peers_;
  bool unnamed_groups_are_world_ = true;
  Moments still_waiting_;
};

}  // namespace

void settle_waits(Job& job, PeerFinder& peers) {
  WaitSettler settler(job, peers);
  for (ProcessId id = 0; id < job.processes.size(); ++id) settler.settle(id);
}

}  // namespace faultline::analysis
