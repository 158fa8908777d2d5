#include "diagnose/propose/suspects.h"

#include <algorithm>

namespace faultline::analysis {
namespace {

// A rank is reported lost about 30 s after it fell silent; a later report is of a victim's exit.
constexpr Duration kLostInTime = 5 * kMinute;

class SuspectFinder {
 public:
  explicit SuspectFinder(const Situation& s) : s_(s), job_(s.job) {
    for (ProcessId id = 0; id < job_.processes.size(); ++id) {
      if (!s.waits.marks[id].waits) continue;
      for (const Waiting& waiting : job_.processes[id].waiting) note_waiting(id, waiting);
    }
    for (const Claim& claim : s.claims) note_claim(claim);
  }

  std::optional<Suspects> find() && {
    for (ProcessId id = 0; id < job_.processes.size(); ++id) {
      const bool is_stuck = found_.stuck.contains(id) && !s_.waits.marks[id].waits;
      if ((s_.waits.is_end(id) && (job_.processes[id].has_log || shares_a_log(id))) || is_stuck)
        found_.ids.push_back(id);
    }
    if (found_.ids.empty()) return std::nullopt;
    found_.has_proof = narrow();
    // Where most ranks are behind, it is the few ahead that stand out.
    if (all([&](ProcessId id) { return s_.waits.marks[id].waits; }) &&
        found_.ids.size() > s_.waits.blame.victims.size())
      return std::nullopt;
    found_.any_missing = std::any_of(s_.waits.blame.ends.begin(), s_.waits.blame.ends.end(), [&](Vertex end) {
      return end == s_.waits.elsewhere || (!job_.processes[end].has_log && !shares_a_log(end));
    });
    const bool may_be_victims = !found_.has_proof && all([&](ProcessId id) { return was_cleaned_up(id); });
    if (may_be_victims && (found_.any_missing || !job_.anyone_timed_out)) return std::nullopt;
    if (may_be_victims && found_.ids.size() > 1) narrow_by_hints();
    return std::move(found_);
  }

 private:
  void note_waiting(ProcessId id, const Waiting& waiting) {
    waiters_by_file_[waiting.quotes[0]->file] +=
        job_.processes[id].rank.has_value() && job_.processes[id].members.empty();
    found_.only_lost_peers &= waiting.end == WaitEnd::kPeerGone;
    found_.unowned_waits |= job_.processes[id].is_nameless();
    if (waiting.gave_up()) found_.reports.note(job_.when(id, waiting.reported));
  }

  void note_claim(const Claim& claim) {
    const Charge charge = claim.fact->charge;
    const std::vector<Waiting>& own = job_.processes[claim.writer].waiting;
    std::optional<Time> stopped;
    if (!own.empty() && own[0].reported && own[0].timeout)
      stopped = own[0].since.value_or(*own[0].reported - *own[0].timeout);
    for (const ProcessId subject : claim.subjects) {
      // Every exit causes LOST, a victim's too.
      const bool in_time =
          !stopped || !claim.time() || (*claim.time() < *stopped + kLostInTime && *claim.time() < *own[0].reported);
      const bool may_follow_clean_up = !claim.time() && was_cleaned_up(subject);
      if (charge == Charge::kLost && in_time && !may_follow_clean_up && job_.processes[subject].waiting.empty())
        found_.lost.emplace(subject, &claim);
      if (charge == Charge::kUnreachable || charge == Charge::kCopyFailed) {
        if (claim.fact->phase != Phase::kInit) found_.lost.emplace(subject, &claim);
      }
      const bool got_over_it = (stopped && claim.time() && *claim.time() < *stopped) ||
                               (!job_.anyone_timed_out && job_.processes[subject].farewell() != nullptr);
      if (charge == Charge::kStuck && !got_over_it) found_.stuck.emplace(subject, &claim);
    }
  }

  // In a merged log a rank that prints nothing has no lines, but its log is there if nearly all the others' are.
  [[nodiscard]] bool shares_a_log(ProcessId id) const {
    const int size = job_.world().size.value_or(0);
    int most = 0;
    int all = 0;
    for (const auto& [file, waiters] : waiters_by_file_) {
      most = std::max(most, waiters);
      all += waiters;
      if (waiters_by_file_.size() > 64) break;
    }
    const bool is_placed = job_.processes[id].machine.has_value() || waiters_by_file_.size() == 1;
    return job_.processes[id].rank && is_placed && most >= 3 && all + 1 == size && !found_.only_lost_peers;
  }

  [[nodiscard]] bool was_cleaned_up(ProcessId id) const {
    const Process& process = job_.processes[id];
    if (process.machine && job_.machines[*process.machine].launcher_stopped != nullptr) return false;
    return process.stop != nullptr;
  }

  [[nodiscard]] bool all(const auto& test) const { return std::all_of(found_.ids.begin(), found_.ids.end(), test); }

  // Keeps those that pass, if any does.
  bool prefer(const auto& test) {
    if (std::none_of(found_.ids.begin(), found_.ids.end(), test)) return false;
    std::erase_if(found_.ids, [&](ProcessId id) { return !test(id); });
    return true;
  }

  // Answers whether something speaks against the remaining suspects besides their silence.
  bool narrow() {
    const auto& marks = s_.waits.marks;
    const auto has_counts = [&](ProcessId id) {
      const Process& process = job_.processes[id];
      const bool has_dump = std::any_of(process.members.begin(), process.members.end(),
                                        [](const Member* m) { return m->quote.line == 0; });
      return has_dump || marks[id].waits ||
             std::any_of(process.progress.begin(), process.progress.end(),
                         [](const Progress* p) { return p->entered.has_value(); });
    };
    bool has_proof = prefer(
        [&](ProcessId id) { return found_.stuck.contains(id) || marks[id].late || marks[id].roll_call != nullptr; });
    has_proof |= prefer([&](ProcessId id) { return job_.processes[id].had_to_be_killed; });
    has_proof |= prefer([&](ProcessId id) { return found_.lost.contains(id); });
    has_proof |= prefer(has_counts);
    prefer([&](ProcessId id) { return !was_cleaned_up(id); });
    return has_proof;
  }

  // Among ranks that were all stopped by their launchers.
  void narrow_by_hints() {
    prefer([&](ProcessId id) {
      const When stopped = job_.when({id, &job_.processes[id].stop->quote});
      return lapse(found_.reports.last_on(job_.clock_of(id)), stopped) > 30 * kSecond;
    });
    prefer([&](ProcessId id) { return s_.waits.marks[id].is_named; });
    found_.by_hints = true;
  }

  const Situation& s_;
  const Job& job_;
  Suspects found_;
  std::map<std::string_view, int> waiters_by_file_;
};

}  // namespace

std::optional<Suspects> find_suspects(const Situation& s) { return SuspectFinder(s).find(); }

}  // namespace faultline::analysis
