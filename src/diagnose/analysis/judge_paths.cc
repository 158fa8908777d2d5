// A failed transfer is reported by either end, often the healthy one. What the failed pairs share is at fault.
#include <algorithm>
#include <set>

#include "diagnose/analysis/advice.h"
#include "diagnose/analysis/judges.h"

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
                          Judgement& judgement) {
  const std::set<MachineId> common = ends_in_common(pairs);
  for (const MachineId machine : common) {
    std::vector<ProcessId> workers = job.workers_on(machine);
    std::vector<ProcessId> own = workers;
    std::erase_if(own, [&](ProcessId id) { return !reporters.contains(id); });
    const bool is_one_port = own.size() == 1;
    if (!is_one_port) judgement.verdict.culprits.push_back(job.place_of_machine(machine));
    if (!is_one_port && common.size() > 1) continue;
    for (const ProcessId id : is_one_port ? own : workers) {
      judgement.blamed.push_back(id);
      judgement.verdict.culprits.push_back(job.place_of(id));
    }
  }
  std::sort(judgement.blamed.begin(), judgement.blamed.end());
  return common.size() == 1;
}

}  // namespace

bool blame_common_end(const Job& job, const std::vector<std::pair<ProcessId, ProcessId>>& pairs, Judgement& judgement) {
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
  if (common.empty()) return blame_common_machine(job, machines, ends, judgement);
  judgement.blamed.assign(common.begin(), common.end());
  judgement.verdict.culprits = job.places_of(judgement.blamed);
  return common.size() == 1;
}

std::optional<Judgement> judge_paths(const Case& c) {
  const Job& job = c.job;
  std::vector<const Claim*> claims;
  std::vector<std::pair<ProcessId, ProcessId>> pairs;
  MachinePairs machines;
  std::set<ProcessId> reporters;
  std::set<ProcessId> gone;
  for (const Claim& claim : c.claims) {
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
  if (claims.empty()) return std::nullopt;

  Judgement judgement;
  const bool is_one_end = pairs.size() == claims.size() ? blame_common_end(job, pairs, judgement)
                                                        : blame_common_machine(job, machines, reporters, judgement);
  // A peer that has died looks the same as a broken path, and is then the cause.
  const bool blames_the_gone =
      std::any_of(judgement.blamed.begin(), judgement.blamed.end(), [&](ProcessId id) { return gone.contains(id); });
  std::set<std::string_view> far_machines;
  for (const ProcessId id : gone)
    far_machines.insert(job.processes[id].machine ? job.machines[*job.processes[id].machine].node
                                                  : job.processes[id].address);
  const bool all_peers_gone =
      std::all_of(claims.begin(), claims.end(), [&](const Claim* claim) { return gone.contains(claim->subjects[0]); });
  // One rank that loses peers on several machines at once is more likely cut off itself.
  if (blames_the_gone || (all_peers_gone && (!is_one_end || far_machines.size() < 2))) return std::nullopt;

  Verdict& verdict = judgement.verdict;
  verdict.category = Category::kNetwork;
  verdict.phase = claims[0]->fact->phase;
  if (is_one_end) {
    judgement.deed = {"its network path failed", "它的网络通路发生故障"};
    verdict.why = {
        "Every transfer that failed has this one end, whose process was still alive: its port, cable or switch port is "
        "at fault.",
        "所有失败的传输都有这一端，而它的进程仍然存活：问题在它的网口、线缆或交换机端口。"};
    verdict.certainty = {"several peers failed towards the same end", "多个对端都在通往同一端时失败"};
  } else if (!verdict.culprits.empty()) {
    judgement.deed = {"the network between them failed", "它们之间的网络发生故障"};
    verdict.why = {"Transfers between these two ran out of retries while both were alive.",
                   "两者都存活，但它们之间的传输耗尽了重试次数。"};
    verdict.certainty = {"the logs cannot tell which end, or whether a switch between them, is at fault",
                         "日志无法判断是哪一端还是中间的交换机有问题"};
  } else {
    judgement.deed = {"transfers failed across the network", "网络上多处传输失败"};
    verdict.why = {"The failed transfers have no end in common, which points at a switch or at the fabric's settings.",
                   "失败的传输没有共同的一端，问题可能在交换机或网络配置。"};
    verdict.certainty = {"the job's logs do not show the switches", "作业日志里没有交换机的信息"};
  }
  const bool is_proven = is_one_end && gone.empty() && machines.size() >= 2 && job.anyone_timed_out;
  verdict.confidence = is_proven ? Confidence::kHigh : Confidence::kMedium;
  verdict.advice =
      advice_for(Category::kNetwork, verdict.culprits.empty() ? Text{"the ranks that report errors", "报错的 rank"}
                                                              : describe(verdict.culprits));
  std::set<ProcessId> quoted;
  for (const Claim* claim : claims) {
    if (quoted.size() < 6 && quoted.insert(claim->writer).second) judgement.quote(claim->fact->quote);
  }
  return judgement;
}

}  // namespace faultline::analysis
