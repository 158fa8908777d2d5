// Turns a judgement into what the reader sees: who waited for whom, in order, and the one-sentence summary.
#include <algorithm>
#include <set>

#include "base/strings.h"
#include "diagnose/analysis/judges.h"

namespace faultline::analysis {
namespace {

using Ids = std::vector<ProcessId>;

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

void add_waits_to_chain(const Case& c, const std::vector<Ids>& waves, Judgement& judgement) {
  const Job& job = c.job;
  std::size_t steps = 0;
  Ids rest;
  for (const Ids& wave : waves) {
    // Like waits are one step: by group while the groups are few, else all of the wave together.
    std::map<std::tuple<std::optional<Phase>, std::optional<GroupId>, std::string_view>, Ids> alike;
    for (const ProcessId id : wave) {
      if (id == c.waits.elsewhere || job.processes[id].waiting.empty()) continue;
      const Waiting& waiting = job.processes[id].waiting[0];
      alike[{waiting.phase, waiting.group, waiting.operation}].push_back(id);
    }
    for (std::size_t in_wave = 0; const auto& [key, ids] : alike) {
      if (steps >= kMostWaitSteps || ++in_wave > kMostWaitSteps / 2) {
        rest.insert(rest.end(), ids.begin(), ids.end());
        continue;
      }
      // Best quoted is one that names a culprit.
      const auto witness = std::find_if(ids.begin(), ids.end(), [&](ProcessId id) {
        const Ids& peers = job.processes[id].waiting[0].peers;
        return std::find_first_of(peers.begin(), peers.end(), judgement.blamed.begin(), judgement.blamed.end()) !=
               peers.end();
      });
      const ProcessId quoted = witness == ids.end() ? ids[0] : *witness;
      const Process& process = job.processes[quoted];
      const Waiting& waiting = process.waiting[0];
      if (steps++ == 0) judgement.quote_wait(process);
      judgement.quote(*waiting.quotes[0]);
      judgement.verdict.chain.push_back(
          {.summary = describe_wait(job, ids, waiting),
           .where = job.places_of(ids),
           .evidence = *waiting.quotes[0],
           .time = waiting.reported ? std::optional(job.aligned(quoted, *waiting.reported)) : std::nullopt});
    }
  }
  if (!rest.empty())
    judgement.verdict.chain.push_back(
        {.summary = say("{} waited for those in turn", "{} 又在等待上述 rank", name_all(job, rest)),
         .where = job.places_of(rest)});
}

std::optional<Phase> commonest_phase(const Job& job, const Ids& ids) {
  std::map<Phase, int> counts;
  for (const ProcessId id : ids) {
    if (id >= job.processes.size() || job.processes[id].waiting.empty()) continue;
    if (const std::optional<Phase> phase = job.processes[id].waiting[0].phase) ++counts[*phase];
  }
  const auto most =
      std::max_element(counts.begin(), counts.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  return most == counts.end() ? std::nullopt : std::optional(most->first);
}

Text sentence(Text text) {
  const auto is_small = [](char c) { return c >= 'a' && c <= 'z'; };
  const bool is_name = text.en.size() > 1 && is_letter(text.en[1]) && !is_small(text.en[1]);  // "vLLM"
  if (!text.en.empty() && is_small(text.en[0]) && !is_name) text.en[0] = static_cast<char>(text.en[0] - 'a' + 'A');
  return text + Text{".", "。"};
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

Text summary_of(const Judgement& judgement) {
  const Verdict& verdict = judgement.verdict;
  Text text =
      verdict.culprits.empty() ? judgement.deed : say("{}: {}", "{}：{}", describe(verdict.culprits), judgement.deed);
  if (verdict.culprits.empty() && judgement.own_fault != nullptr && judgement.blamed.size() > 1)
    text = say("{} processes alike: {}", "{} 个进程均出现：{}", judgement.blamed.size(), text);
  const std::size_t victims = verdict.victims.size();
  if (victims > 0 && !verdict.culprits.empty()) {
    text += say(victims == 1 ? "; 1 other rank is only a victim" : "; {} other ranks are only victims",
                "；其他 {} 个 rank 只是受害者", victims);
  }
  return sentence(text);
}

void tell_story(const Case& c, Judgement& judgement) {
  const Job& job = c.job;
  Verdict& verdict = judgement.verdict;
  std::sort(judgement.blamed.begin(), judgement.blamed.end());
  const auto is_blamed = [&](ProcessId id) {
    return std::binary_search(judgement.blamed.begin(), judgement.blamed.end(), id);
  };
  Ids waiting;
  Ids stopped;
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    const Process& process = job.processes[id];
    if (!is_blamed(id) && !process.waiting.empty()) waiting.push_back(id);
    if (!is_blamed(id) && process.waiting.empty() && process.stop != nullptr) stopped.push_back(id);
  }
  std::vector<Ids> waves = c.waits.graph.waves(judgement.blamed);
  if (!verdict.phase && !waves.empty()) verdict.phase = commonest_phase(job, waves[0]);
  if (!verdict.phase) verdict.phase = commonest_phase(job, waiting);
  for (const Claim& claim : c.claims) {
    if (!verdict.phase && std::ranges::any_of(claim.subjects, is_blamed)) verdict.phase = claim.fact->phase;
  }
  Ids reached;
  for (const Ids& wave : waves) reached.insert(reached.end(), wave.begin(), wave.end());
  std::sort(reached.begin(), reached.end());
  std::set_difference(waiting.begin(), waiting.end(), reached.begin(), reached.end(),
                      std::back_inserter(waves.emplace_back()));

  if (verdict.chain.empty() && !verdict.culprits.empty() && waiting.size() + stopped.size() > 0) {
    ChainStep cause{.summary = say("{}: {}", "{}：{}", describe(verdict.culprits), judgement.deed),
                    .where = verdict.culprits};
    if (const Event* fault = judgement.own_fault) {
      cause.id = fault->rule;
      cause.evidence = fault->quote;
      const auto writer = std::ranges::find_if(judgement.blamed, [&](ProcessId id) {
        return job.processes[id].fault && job.processes[id].fault->event == fault;
      });
      if (fault->quote.time && !judgement.blamed.empty())
        cause.time = job.aligned(writer == judgement.blamed.end() ? judgement.blamed[0] : *writer, *fault->quote.time);
    }
    verdict.chain.push_back(std::move(cause));
  }
  add_waits_to_chain(c, waves, judgement);
  if (!stopped.empty() && !judgement.blamed.empty()) {
    verdict.chain.push_back({.summary = say("the launcher stopped {}", "启动器终止了 {}", name_all(job, stopped)),
                             .where = job.places_of(stopped),
                             .evidence = job.processes[stopped[0]].stop->quote});
  }
  waiting.insert(waiting.end(), stopped.begin(), stopped.end());
  std::ranges::sort(judgement.not_cleared);
  std::erase_if(waiting, [&](ProcessId id) {
    return !job.processes[id].is_worker() || std::ranges::binary_search(judgement.not_cleared, id);
  });
  verdict.victims = job.places_of(waiting);
  verdict.summary = summary_of(judgement);
}

}  // namespace faultline::analysis
