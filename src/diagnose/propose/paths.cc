// A failed transfer is reported by either end, often the healthy one. What the failed pairs share is at fault.
#include <algorithm>
#include <set>

#include "diagnose/propose/propose.h"

namespace faultline::analysis {
namespace {

template <typename T>
std::set<T> ends_in_common(const std::set<std::pair<T, T>>& pairs) {
  std::set<T> common;
  if (pairs.empty()) return common;
  for (const T& end : {pairs.begin()->first, pairs.begin()->second}) {
    if (std::all_of(pairs.begin(), pairs.end(),
                    [&](const auto& pair) { return pair.first == end || pair.second == end; }))
      common.insert(end);
  }
  return common;
}

using MachinePairs = std::set<std::pair<MachineId, MachineId>>;

// Where lines name only the peer's machine, the ranks that reported on the common machine show which port it is.
bool blame_common_machine(const Job& job, const MachinePairs& pairs, const std::set<ProcessId>& reporters,
                          Hypothesis& found) {
  const std::set<MachineId> common = ends_in_common(pairs);
  for (const MachineId machine : common) {
    std::vector<ProcessId> workers = job.workers_on(machine);
    std::vector<ProcessId> own = workers;
    std::erase_if(own, [&](ProcessId id) { return !reporters.contains(id); });
    const bool is_one_port = own.size() == 1;
    if (!is_one_port) found.places.push_back(job.place_of_machine(machine));
    if (!is_one_port && common.size() > 1) continue;
    for (const ProcessId id : is_one_port ? own : workers) {
      found.at.push_back(id);
      found.places.push_back(job.place_of(id));
    }
  }
  std::sort(found.at.begin(), found.at.end());
  return common.size() == 1;
}

}  // namespace

bool Hypothesis::blame_common_end(const Job& job, const std::vector<std::pair<ProcessId, ProcessId>>& pairs) {
  std::set<std::pair<ProcessId, ProcessId>> distinct;
  MachinePairs machines;
  std::set<ProcessId> ends;
  for (const auto& [a, b] : pairs) {
    distinct.insert(std::minmax(a, b));
    ends.insert({a, b});
    const auto one = job.processes[a].machine;
    const auto other = job.processes[b].machine;
    if (one && other) machines.insert(std::minmax(*one, *other));
  }
  const std::set<ProcessId> common = ends_in_common(distinct);
  if (common.empty()) return blame_common_machine(job, machines, ends, *this);
  at.assign(common.begin(), common.end());
  places = job.places_of(at);
  return common.size() == 1;
}

void propose_paths(const Situation& s, Hypotheses& out) {
  const Job& job = s.job;
  std::vector<const Claim*> claims;
  std::vector<std::pair<ProcessId, ProcessId>> pairs;
  MachinePairs machines;
  std::set<ProcessId> reporters;
  std::set<ProcessId> gone;
  for (const Claim& claim : s.claims) {
    if (claim.fact->charge != Charge::kUnreachable || claim.fact->phase == Phase::kInit || claim.subjects.empty())
      continue;
    claims.push_back(&claim);
    reporters.insert(claim.writer);
    const Process& subject = job.processes[claim.subjects[0]];
    const std::optional<MachineId> own = job.processes[claim.writer].machine;
    if (claim.subjects.size() == 1) pairs.emplace_back(claim.writer, claim.subjects[0]);
    if (own && subject.machine) machines.insert(std::minmax(*own, *subject.machine));
    if (std::none_of(claim.subjects.begin(), claim.subjects.end(),
                     [&](ProcessId id) { return was_alive(job, id, claim); })) {
      gone.insert(claim.subjects.begin(), claim.subjects.end());
    }
  }
  if (claims.empty()) return;

  Hypothesis found{.grounds = Grounds::kStated, .category = Category::kNetwork, .phase = claims[0]->fact->phase};
  const bool is_one_end = pairs.size() == claims.size() ? found.blame_common_end(job, pairs)
                                                        : blame_common_machine(job, machines, reporters, found);
  // A peer that has died looks the same as a broken path, and is then the cause.
  const bool blames_the_gone =
      std::any_of(found.at.begin(), found.at.end(), [&](ProcessId id) { return gone.contains(id); });
  std::set<std::string_view> far_machines;
  for (const ProcessId id : gone)
    far_machines.insert(job.processes[id].machine ? job.machines[*job.processes[id].machine].node
                                                  : job.processes[id].address);
  const bool all_peers_gone =
      std::all_of(claims.begin(), claims.end(), [&](const Claim* claim) { return gone.contains(claim->subjects[0]); });
  // One rank that loses peers on several machines at once is more likely cut off itself.
  if (blames_the_gone || (all_peers_gone && (!is_one_end || far_machines.size() < 2))) return;

  found.kind = is_one_end ? Kind::kPathAtOneEnd : found.places.empty() ? Kind::kPathsAcross : Kind::kPathBetweenTwo;
  if (!is_one_end) found.doubts.insert(found.places.empty() ? Doubt::kNoSwitches : Doubt::kWhichEnd);
  if (!gone.empty() || machines.size() < 2 || !job.anyone_timed_out) found.doubts.insert(Doubt::kFewPaths);
  std::set<ProcessId> quoted;
  for (const Claim* claim : claims) {
    if (quoted.size() < 6 && quoted.insert(claim->writer).second) found.rests_on.push_back(&claim->fact->quote);
  }
  out.push_back(std::move(found));
}

}  // namespace faultline::analysis
