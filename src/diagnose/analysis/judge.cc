#include <algorithm>
#include <functional>
#include <set>

#include "diagnose/analysis/judges.h"

namespace faultline::analysis {
namespace {

std::optional<Judgement> judge_faults_where(const Case& c, const auto& counts) {
  std::vector<ProcessId> candidates;
  for (ProcessId id = 0; id < c.job.processes.size(); ++id) {
    const std::optional<Fault>& fault = c.job.processes[id].fault;
    if (fault && counts(id, *fault)) candidates.push_back(id);
  }
  return judge_own_faults(c, candidates);
}

// Whether the job had come to a stop by itself, before whatever ended it from outside.
bool stood_still_before(const Case& c) {
  const Job& job = c.job;
  const std::optional<Time> ended = job.ended_from_outside ? job.ended_from_outside->event->quote.time : std::nullopt;
  const auto shows_standstill = [&](const Claim& claim) {
    const bool is_early = !ended || (claim.time() && *claim.time() + 2 * kMinute < *ended);
    return claim.fact->charge == Charge::kStuck || (claim.fact->charge == Charge::kLost && is_early);
  };
  const auto is_waiting = [](const Process& process) {
    return !process.waiting.empty() && process.waiting[0].end == WaitEnd::kStillWaiting;
  };
  return job.anyone_timed_out || std::any_of(c.claims.begin(), c.claims.end(), shows_standstill) ||
         std::any_of(job.processes.begin(), job.processes.end(), is_waiting);
}

// A silent rank outranks a cycle, unless it may be just a victim that was stopped.
std::optional<Judgement> judge_waits(const Case& c) {
  std::optional<Judgement> silent = judge_silent_ends(c);
  if (silent && silent->verdict.confidence != Confidence::kLow) return silent;
  std::optional<Judgement> cycle = judge_cycles(c);
  return silent && (!cycle || cycle->verdict.culprits.empty()) ? silent : cycle;
}

std::optional<Judgement> judge_failure(const Case& c) {
  const Job& job = c.job;
  const auto by_weight = [&](Weight weight) {
    return judge_faults_where(c, [&](ProcessId /*id*/, const Fault& fault) { return fault.weight == weight; });
  };
  if (auto found = judge_faults_where(c, [](ProcessId /*id*/, const Fault& fault) { return fault.is_definite(); }))
    return found;
  if (auto found = judge_differences(c)) return found;
  if (auto found = judge_paths(c)) return found;

  // A time limit may hide an earlier hang, but ranks that merely lost each other were ended by it.
  const bool stood_still = stood_still_before(c);
  const bool surely_from_outside = job.ended_from_outside && job.ended_from_outside->is_definite();
  if (surely_from_outside && !stood_still) return judge_fault_of_job(c, *job.ended_from_outside);

  if (auto found = judge_faults_where(c, [&](ProcessId id, const Fault& fault) {
        const Process& process = job.processes[id];
        const bool is_source =
            c.waits.is_end(id) || (process.rank && c.waits.blame.victims.empty() && !c.waits.marks[id].waits);
        return is_source && process.stop == nullptr && fault.weight == Weight::kVague;
      })) {
    return found;
  }
  if (job.ended_from_outside && !stood_still) return judge_fault_of_job(c, *job.ended_from_outside);
  // A line that jobs often survive counts if it is known to lead to something that this job then printed.
  std::set<std::string_view> symptoms;
  for (const Process& process : job.processes) {
    if (process.symptom != nullptr) symptoms.insert(process.symptom->rule);
  }
  const auto survivable = [&](ProcessId /*id*/, const Fault& fault) {
    const std::vector<std::string>& causes = fault.meaning->causes;
    return fault.weight == Weight::kSurvivable &&
           std::any_of(causes.begin(), causes.end(), [&](const std::string& id) { return symptoms.contains(id); });
  };
  // Ranks that hung up on each other over a difference that they do not spell out.
  if (!job.anyone_timed_out && std::any_of(job.processes.begin(), job.processes.end(), [&](const Process& process) {
        const Category category =
            process.symptom == nullptr ? Category::kUnknown : c.meanings.of(*process.symptom)->category;
        return !process.waiting.empty() && process.waiting[0].phase == Phase::kLinkSetup &&
               (category == Category::kConfig || category == Category::kCollectiveMismatch);
      })) {
    return judge_the_rest(c);
  }
  std::optional<Judgement> by_waits = judge_waits(c);
  if (by_waits && !by_waits->verdict.culprits.empty()) {
    // The one that the others wait for may have said a little about why.
    const std::vector<ProcessId>& blamed = by_waits->blamed;
    auto reason = judge_faults_where(c, [&](ProcessId id, const Fault& fault) {
      return by_waits->verdict.category != Category::kCollectiveMismatch &&
             std::binary_search(blamed.begin(), blamed.end(), id) &&
             (fault.weight == Weight::kBareExit ||
              (fault.weight == Weight::kVague && job.processes[id].stop == nullptr) || survivable(id, fault));
    });
    return reason ? reason : by_waits;
  }
  if (auto found = judge_faults_where(c, survivable)) return found;
  if (auto found = job.anyone_timed_out ? judge_laggards(c) : std::nullopt) return found;
  if (auto found = judge_missing_ends(c)) return found;
  if (surely_from_outside && !job.anyone_timed_out) return judge_fault_of_job(c, *job.ended_from_outside);
  if (by_waits) return by_waits;
  if (auto found = by_weight(Weight::kVague)) return found;
  if (job.ended_from_outside) return judge_fault_of_job(c, *job.ended_from_outside);
  return by_weight(Weight::kBareExit);
}

}  // namespace

void Judgement::quote(const Quote& line) {
  std::vector<Quote>& evidence = verdict.evidence;
  const bool is_new = std::none_of(evidence.begin(), evidence.end(), [&](const Quote& other) {
    return other.text == line.text && other.file == line.file;
  });
  if (is_new && evidence.size() < kMostVerdictEvidence) evidence.push_back(line);
}

void Judgement::quote_wait(const Process& process) {
  constexpr std::size_t kMostLinesOfAWait = 3;
  for (const Waiting& waiting : process.waiting) {
    for (std::size_t i = 0; i < std::min(waiting.quotes.size(), kMostLinesOfAWait); ++i) {
      if (waiting.quotes[i]->file == waiting.quotes[0]->file) quote(*waiting.quotes[i]);
    }
  }
}

void blame(const Job& job, std::vector<ProcessId> ids, Judgement& judgement) {
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  judgement.blamed = ids;
  // A server or launcher that repeats its workers' error is no further culprit.
  const auto is_worker = [&](ProcessId id) { return job.processes[id].is_worker(); };
  if (std::any_of(ids.begin(), ids.end(), is_worker)) std::erase_if(ids, std::not_fn(is_worker));
  std::map<MachineId, std::size_t> blamed_on;
  for (const ProcessId id : ids) {
    if (job.processes[id].machine) ++blamed_on[*job.processes[id].machine];
  }
  const auto with_logs = std::count_if(job.processes.begin(), job.processes.end(),
                                       [](const Process& p) { return p.is_worker() && p.has_log; });
  const bool all_have_logs =
      std::all_of(ids.begin(), ids.end(), [&](ProcessId id) { return job.processes[id].has_log; });
  const bool is_all_seen = ids.size() > 1 && all_have_logs && static_cast<std::ptrdiff_t>(ids.size()) >= with_logs;
  std::vector<Place>& culprits = judgement.verdict.culprits;
  culprits.clear();
  if (is_all_seen && (blamed_on.size() > 1 || static_cast<int>(ids.size()) >= job.world().size.value_or(0))) {
    if (blamed_on.size() == 1) culprits.push_back(job.place_of_machine(blamed_on.begin()->first));
    return;
  }
  for (const auto& [machine, count] : blamed_on) {
    if (count > 1 && count == job.workers_on(machine).size()) culprits.push_back(job.place_of_machine(machine));
  }
  for (Place& place : job.places_of(ids)) {
    const bool names_something =
        place.rank || place.pid || !place.node.empty() || !place.address.empty() || place.device;
    if (names_something &&
        (place.kind == PlaceKind::kRank || std::find(culprits.begin(), culprits.end(), place) == culprits.end())) {
      culprits.push_back(std::move(place));
    }
  }
}

Judgement judge(const Case& c) {
  std::optional<Judgement> judgement = judge_failure(c);
  if (!judgement) judgement = judge_the_rest(c);
  if (auto lead = judgement->verdict.outcome != Outcome::kFailed ? judge_laggards(c) : std::nullopt)
    judgement = std::move(lead);
  if (judgement->verdict.outcome == Outcome::kFailed) tell_story(c, *judgement);
  return *std::move(judgement);
}

}  // namespace faultline::analysis
