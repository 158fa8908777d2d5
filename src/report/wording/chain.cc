// From the cause to the last symptom: who waited for whom, in order.
#include <algorithm>
#include <map>
#include <set>

#include "base/strings.h"
#include "report/wording/words.h"

namespace faultline::wording {
namespace {

using namespace analysis;

constexpr std::size_t kMostWaitSteps = 8;

Text where_of(const Job& job, const Waiting& waiting) {
  const std::string_view name = waiting.group && *waiting.group != kWorld ? job.groups[*waiting.group].name : "";
  const Text group = name.empty() ? Text{} : say(" of {}", "（通信域 {}）", name);
  if (waiting.phase == Phase::kInit) return say(" in the set-up{}", "初始化{}", group);
  if (waiting.phase == Phase::kLinkSetup) return say(" in link set-up{}", "建链{}", group);
  if (waiting.operation.empty())
    return name.empty() ? Text{" in a collective", "通信"} : say(" in {}", "通信域 {}", name);
  return say(" in {}{}", " {}{} ", waiting.operation, group);
}

// "ranks 0-3 timed out in allreduce of group_name_0, waiting for rank 6"
Text describe_wait(const Job& job, const Ids& waiters, const Waiting& waiting) {
  std::set<ProcessId> peers;
  for (const ProcessId id : waiters) {
    for (const ProcessId peer : job.processes[id].waiting[0].peers) {
      if (!std::binary_search(waiters.begin(), waiters.end(), peer)) peers.insert(peer);
    }
  }
  const Text whom =
      peers.empty() ? Text{} : say(", waiting for {}", "，等待 {}", name_all(job, {peers.begin(), peers.end()}));
  const Text who = name_all(job, waiters);
  const Text where = where_of(job, waiting);
  if (waiting.end == WaitEnd::kPeerGone) return say("{} lost a peer{}{}", "{} 在{}中失去了对端{}", who, where, whom);
  if (waiting.end == WaitEnd::kStillWaiting) return say("{} stood still{}{}", "{} 停在{}中{}", who, where, whom);
  return say("{} timed out{}{}", "{} 在{}中超时{}", who, where, whom);
}

std::optional<Time> shown(const When& when) { return when ? std::optional(when->reading()) : std::nullopt; }

ChainStep step_of_wait(const Job& job, const Ids& ids, ProcessId quoted) {
  const Waiting& waiting = job.processes[quoted].waiting[0];
  return {.summary = describe_wait(job, ids, waiting),
          .where = job.places_of(ids),
          .evidence = *waiting.quotes[0],
          .time = shown(job.when(quoted, waiting.reported))};
}

void add_waits(const Decision& decision, std::vector<ChainStep>& chain, std::vector<const Quote*>& evidence) {
  const Job& job = decision.situation->job;
  std::size_t steps = 0;
  Ids rest;
  for (const Ids& wave : decision.waves) {
    // Like waits are one step: by group while the groups are few, else all of the wave together.
    std::map<std::tuple<std::optional<Phase>, std::optional<GroupId>, std::string_view>, Ids> alike;
    for (const ProcessId id : wave) {
      const Waiting& waiting = job.processes[id].waiting[0];
      alike[{waiting.phase, waiting.group, waiting.operation}].push_back(id);
    }
    for (std::size_t in_wave = 0; const auto& [key, ids] : alike) {
      if (steps >= kMostWaitSteps || ++in_wave > kMostWaitSteps / 2) {
        rest.insert(rest.end(), ids.begin(), ids.end());
        continue;
      }
      // Best quoted is one that names a culprit.
      const ProcessId quoted = *std::ranges::max_element(ids, {}, [&](ProcessId id) {
        return std::ranges::any_of(job.processes[id].waiting[0].peers,
                                   [&](ProcessId peer) { return decision.story.is_at(peer); });
      });
      if (steps++ == 0) quote_wait(job.processes[quoted], evidence);
      evidence.push_back(job.processes[quoted].waiting[0].quotes[0]);
      chain.push_back(step_of_wait(job, ids, quoted));
    }
  }
  if (!rest.empty()) {
    chain.push_back({.summary = say("{} waited for those in turn", "{} 又在等待上述 rank", name_all(job, rest)),
                     .where = job.places_of(rest)});
  }
}

// What the culprits did, as the job saw it.
std::vector<ChainStep> first_steps(const Decision& decision, const Text& deed) {
  const Job& job = decision.situation->job;
  const Story& story = decision.story;
  std::vector<ChainStep> steps;
  if (story.kind == Kind::kDeadlock) {
    for (std::size_t i = 0; i < std::min<std::size_t>(story.at.size(), 6); ++i)
      steps.push_back(step_of_wait(job, {story.at[i]}, story.at[i]));
  } else if (!decision.culprits.empty() && !decision.victims.empty() && !story.is_led_by_node) {
    ChainStep& cause = steps.emplace_back(
        ChainStep{.summary = say("{}: {}", "{}：{}", describe(decision.culprits), deed), .where = decision.culprits});
    if (story.line.quote != nullptr) {
      cause.id = story.event->rule;
      cause.evidence = *story.line.quote;
      cause.time = shown(job.when(story.line));
    }
  }
  return steps;
}

}  // namespace

Text name_all(const Job& job, const Ids& ids) {
  std::vector<int> ranks;
  for (const ProcessId id : ids) {
    if (job.processes[id].rank) ranks.push_back(*job.processes[id].rank);
  }
  if (ranks.empty())
    return ids.size() == 1 ? describe(job.place_of(ids[0])) : say("{} processes", "{} 个进程", ids.size());
  std::string list = format_ranges(ranks);
  constexpr std::size_t kLongestList = 80;
  if (list.size() > kLongestList)
    list = fmt::format("{},... ({})", list.substr(0, list.rfind(',', kLongestList)), ranks.size());
  return say(ranks.size() == 1 ? "rank {}" : "ranks {}", "rank {}", list);
}

std::vector<ChainStep> chain_of(const Decision& decision, const Text& deed, std::vector<const Quote*>& evidence) {
  const Job& job = decision.situation->job;
  std::vector<ChainStep> chain = first_steps(decision, deed);
  add_waits(decision, chain, evidence);
  if (!decision.stopped.empty() && !decision.story.at.empty()) {
    chain.push_back({.summary = say("the launcher stopped {}", "启动器终止了 {}", name_all(job, decision.stopped)),
                     .where = job.places_of(decision.stopped),
                     .evidence = job.processes[decision.stopped[0]].stop->quote});
  }
  return chain;
}

}  // namespace faultline::wording
