// Ranks that wait for each other. Inside one collective that is only how its algorithm works, so the members are
// compared; across groups it is a deadlock.
#include <algorithm>
#include <set>
#include <utility>

#include "base/strings.h"
#include "diagnose/analysis/advice.h"
#include "diagnose/analysis/judges.h"
#include "diagnose/analysis/minority.h"
#include "model/attribute_keys.h"

namespace faultline::analysis {
namespace {

using Ids = std::vector<ProcessId>;

const Waiting* waiting_of(const Job& job, ProcessId id) {
  return id < job.processes.size() && !job.processes[id].waiting.empty() ? job.processes[id].waiting.data() : nullptr;
}

template <typename Value>
std::optional<Minority> compare(const Ids& ids, const Value& value_of) {
  Holdings holdings;
  for (const ProcessId id : ids) {
    if (std::string value(value_of(id)); !value.empty()) holdings.emplace(id, std::move(value));
  }
  return find_minority(holdings);
}

Judgement odd_one_out(const Job& job, const Minority& minority, Category category, const Text& what) {
  Judgement judgement;
  Verdict& verdict = judgement.verdict;
  blame(job, minority.holders, judgement);
  if (minority.is_tie)
    verdict.culprits = minority.holders.size() == 2 ? job.places_of(minority.holders) : std::vector<Place>();
  verdict.category = category;
  judgement.deed = minority.is_tie ? say("the ranks disagree on the {}", "各 rank 的{}不一致", what)
                                   : say("its {} differs from the other ranks'", "它的{}与其他 rank 不一致", what);
  verdict.why = minority.is_tie
                    ? say("They wait for each other, one side with the {} {}, the other with {}.",
                          "它们互相等待，一方的{}是 {}，另一方是 {}。", what, minority.odd_value, minority.usual_value)
                    : say("All wait for each other, but its {} is {} where the others have {}.",
                          "所有 rank 互相等待，但它的{}是 {}，而其他 rank 是 {}。", what, minority.odd_value,
                          minority.usual_value);
  verdict.confidence = Confidence::kMedium;
  verdict.certainty = minority.is_tie ? Text{"neither side is a majority", "双方都不占多数"}
                                      : Text{"it alone differs from the rest", "只有它与其余 rank 不同"};
  verdict.advice =
      advice_for(category, verdict.culprits.empty() ? Text{"each rank", "每个 rank"} : describe(verdict.culprits));
  for (std::size_t i = 0; i < std::min<std::size_t>(minority.holders.size(), 3); ++i)
    judgement.quote_wait(job.processes[minority.holders[i]]);
  if (minority.usual_holder) judgement.quote_wait(job.processes[*minority.usual_holder]);
  return judgement;
}

// Members of one group that are all inside it.
std::optional<Judgement> compare_calls(const Job& job, const Ids& ids) {
  const auto of = [&](ProcessId id) -> const Waiting& { return *waiting_of(job, id); };
  std::optional<Judgement> found;
  if (auto odd = compare(ids, [&](ProcessId id) { return of(id).sequence ? std::to_string(*of(id).sequence) : ""; })) {
    // Between two equal halves, the one that is behind holds the other up.
    if (std::exchange(odd->is_tie, false)) {
      if (to_int64(odd->usual_value) < to_int64(odd->odd_value)) std::swap(odd->usual_value, odd->odd_value);
      std::erase_if(odd->holders, [&](ProcessId id) { return of(id).sequence != to_int64(odd->odd_value); });
    }
    found = odd_one_out(job, *odd, Category::kCollectiveMismatch, {"count of collectives", "集合通信序号"});
  } else if (const auto other = compare(ids, [&](ProcessId id) { return of(id).operation; })) {
    found = odd_one_out(job, *other, Category::kCollectiveMismatch, {"operation", "集合通信操作"});
  }
  const std::map<std::string, std::string>* arguments = of(ids[0]).arguments;
  if (!found && arguments != nullptr) {
    for (const auto& [name, value] : *arguments) {
      const auto odd = compare(ids, [&, &name = name](ProcessId id) {
        const auto* own = of(id).arguments;
        return own != nullptr && own->contains(name) ? own->at(name) : "";
      });
      if (odd && !found)
        found = odd_one_out(job, *odd, Category::kCollectiveMismatch, say("argument {}", "参数 {} ", name));
    }
  }
  // A rank that is behind may have skipped a call or been held up in one, which are different faults.
  const bool in_step =
      std::all_of(ids.begin(), ids.end(), [&](ProcessId id) { return of(id).sequence == of(ids[0]).sequence; });
  if (found && in_step && !found->verdict.culprits.empty() && found->blamed.size() * 4 <= ids.size())
    found->verdict.confidence = Confidence::kHigh;
  return found;
}

std::optional<Judgement> compare_settings(const Job& job, const Ids& cycle) {
  Ids all;
  for (ProcessId id = 0; id < job.processes.size(); ++id) all.push_back(id);
  for (const auto& [key, name] : {std::pair(attribute::kTls, Text{"TLS setting", " TLS 开关"}),
                                  std::pair(attribute::kLocalDomain, Text{"super-pod", "物理超节点"})}) {
    const auto value_of = [&, key = key](ProcessId id) { return job.processes[id].value_of(key); };
    const std::optional<Minority> among_cycle = compare(cycle, value_of);
    if (!among_cycle) continue;
    const std::optional<Minority> odd = compare(all, value_of);
    Judgement judgement = odd_one_out(job, *odd, Category::kConfig, name);
    judgement.verdict.evidence.insert(judgement.verdict.evidence.begin(),
                                      job.processes[odd->holders[0]].attribute(key)->quote);
    return judgement;
  }
  return std::nullopt;
}

Judgement broken_path(const Job& job, const std::vector<std::pair<ProcessId, ProcessId>>& pairs) {
  Judgement judgement;
  Verdict& verdict = judgement.verdict;
  const bool is_one_end = blame_common_end(job, pairs, judgement);
  verdict.category = Category::kNetwork;
  judgement.deed = is_one_end                 ? Text{"its network path failed", "它的网络通路发生故障"}
                   : verdict.culprits.empty() ? Text{"ranks cannot reach each other", "多个 rank 之间无法互通"}
                                              : Text{"they cannot reach each other", "它们之间无法互通"};
  verdict.why = {
      "Both ends were alive and trying at the same time, with the same operation and settings, so the path between "
      "them is broken.",
      "两端都存活并同时在尝试，操作和配置也相同，因此是它们之间的通路断了。"};
  verdict.confidence = Confidence::kMedium;
  verdict.certainty = is_one_end ? Text{"every pair that failed has this end", "每一对失败的连接都有这一端"}
                                 : Text{"the logs cannot tell which end, or whether a switch between them, is at fault",
                                        "日志无法判断是哪一端还是中间的交换机有问题"};
  verdict.advice =
      advice_for(Category::kNetwork, verdict.culprits.empty() ? Text{"the ranks that time out", "超时的 rank"}
                                                              : describe(verdict.culprits));
  judgement.quote_wait(job.processes[pairs[0].first]);
  judgement.quote_wait(job.processes[pairs[0].second]);
  return judgement;
}

std::vector<std::pair<ProcessId, ProcessId>> mutual(const std::set<std::pair<ProcessId, ProcessId>>& edges) {
  std::vector<std::pair<ProcessId, ProcessId>> pairs;
  std::copy_if(edges.begin(), edges.end(), std::back_inserter(pairs),
               [&](const auto& edge) { return edge.first < edge.second && edges.contains({edge.second, edge.first}); });
  return pairs;
}

std::optional<Judgement> judge_links(const Case& c, const Ids& cycle) {
  const Job& job = c.job;
  const auto operation_of = [&](ProcessId id) { return waiting_of(job, id)->operation; };
  if (std::optional<Minority> odd = compare(cycle, operation_of)) {
    // Two ranks tie; at least two more that wait to connect can break it.
    Ids all;
    for (ProcessId id = 0; id < job.processes.size(); ++id) {
      const Waiting* waiting = waiting_of(job, id);
      if (waiting != nullptr && waiting->phase == Phase::kLinkSetup &&
          waiting->group == waiting_of(job, cycle[0])->group)
        all.push_back(id);
    }
    if (odd->is_tie && all.size() >= cycle.size() + 2) odd = compare(all, operation_of).value_or(*odd);
    return odd_one_out(job, *odd, Category::kCollectiveMismatch, {"operation", "集合通信操作"});
  }
  if (auto found = compare_settings(job, cycle)) return found;
  std::set<std::pair<ProcessId, ProcessId>> edges;
  for (const ProcessId id : cycle) {
    for (const ProcessId peer : waiting_of(job, id)->peers) edges.emplace(id, peer);
  }
  const auto pairs = mutual(edges);
  return pairs.empty() ? std::nullopt : std::optional(broken_path(job, pairs));
}

Judgement deadlock(const Job& job, const Ids& cycle) {
  Judgement judgement;
  Verdict& verdict = judgement.verdict;
  judgement.blamed = cycle;
  verdict.culprits = job.places_of(cycle);
  verdict.category = Category::kCollectiveMismatch;
  judgement.deed = {"they are deadlocked", "它们发生了死锁"};
  verdict.why = {
      "Each waits in one group for a rank that waits in another, so they issued their collectives in different orders.",
      "每个 rank 都在某个通信域里等待另一个 rank，而后者又在别的通信域里等待：它们下发集合通信的顺序不同。"};
  verdict.confidence = Confidence::kMedium;
  verdict.certainty = {"the ring is certain, but not which of them has the order wrong",
                       "等待环是确定的，但无法判断是谁的顺序错了"};
  verdict.advice = advice_for(Category::kCollectiveMismatch, describe(verdict.culprits));
  for (std::size_t i = 0; i < std::min<std::size_t>(cycle.size(), 6); ++i) {
    const Waiting& waiting = *waiting_of(job, cycle[i]);
    judgement.quote(*waiting.quotes[0]);
    verdict.chain.push_back({.summary = describe_wait(job, {cycle[i]}, waiting),
                             .where = {job.place_of(cycle[i])},
                             .evidence = *waiting.quotes[0]});
  }
  return judgement;
}

Judgement nobody_stands_out(const Case& c, const Ids& ids) {
  std::set<std::pair<ProcessId, ProcessId>> lost;
  for (const Claim& claim : c.claims) {
    if (claim.fact->charge == Charge::kLost && claim.accuser && claim.subjects.size() == 1)
      lost.emplace(*claim.accuser, claim.subjects[0]);
  }
  // Two that report each other lost were both alive.
  if (const auto pairs = mutual(lost); !pairs.empty()) return broken_path(c.job, pairs);
  Judgement judgement;
  Verdict& verdict = judgement.verdict;
  judgement.blamed = ids;
  const Waiting& first = *waiting_of(c.job, ids[0]);
  if (std::any_of(ids.begin(), ids.end(), [&](ProcessId id) {
        const Waiting& other = *waiting_of(c.job, id);
        return first.group && other.group && other.group != first.group;
      })) {
    verdict.category = Category::kCollectiveMismatch;
    judgement.deed = {"every rank waits, in different groups", "所有 rank 都在等待，且处于不同的通信域"};
    verdict.why = {
        "That looks like a deadlock, but the logs do not show the groups' members, so the waits cannot be followed.",
        "这很像死锁，但日志没有给出各通信域的成员，无法追踪等待关系。"};
  } else if (first.phase == Phase::kInit || first.phase == Phase::kLinkSetup) {
    verdict.category = Category::kNetwork;
    judgement.deed = {"every rank timed out while connecting", "所有 rank 都在建立连接时超时"};
    verdict.why = {
        "All were alive and trying, which points at the network or its settings; these logs do not name the pairs that "
        "failed.",
        "所有 rank 都存活并在尝试，问题可能在网络或其配置；这些日志没有给出失败的连接对。"};
  } else {
    verdict.category = Category::kHang;
    judgement.deed = {"every rank is stuck", "所有 rank 都卡住了"};
    verdict.why = {
        "Nothing in these logs sets one apart. Lost packets, a stuck device, calls that do not match, or one group "
        "used from two streams can do that.",
        "日志中没有任何一个 rank 与众不同。丢包、设备卡死、调用不匹配、或在两条流上使用同一通信域都可能导致这种情况。"};
  }
  verdict.certainty = {"the job's own logs cannot name a rank here", "仅凭作业日志无法指认某个 rank"};
  verdict.advice = {{"Add each node's `dmesg -T` and port counters to the input, for the time at which the wait began.",
                     "把各节点在等待开始时刻的 `dmesg -T` 和网口计数器加入输入。"},
                    advice_for(Category::kRemote, {}).back()};
  for (std::size_t i = 0; i < std::min<std::size_t>(ids.size(), 3); ++i) judgement.quote_wait(c.job.processes[ids[i]]);
  return judgement;
}

std::optional<Judgement> judge_cycle(const Case& c, Ids cycle, const std::map<std::optional<GroupId>, Ids>& by_group) {
  const Job& job = c.job;
  std::erase_if(cycle, [&](ProcessId id) { return waiting_of(job, id) == nullptr; });
  if (cycle.size() < 2) return std::nullopt;
  const Waiting& first = *waiting_of(job, cycle[0]);
  const bool is_one_collective = std::all_of(cycle.begin(), cycle.end(), [&](ProcessId id) {
    const Waiting& waiting = *waiting_of(job, id);
    return (waiting.group == first.group || !waiting.group || !first.group) && waiting.phase == first.phase &&
           (!is_point_to_point(waiting) || waiting.phase == Phase::kLinkSetup);
  });
  if (!is_one_collective) return deadlock(job, cycle);
  if (first.phase == Phase::kLinkSetup) return judge_links(c, cycle);
  return compare_calls(job, first.group ? by_group.at(first.group) : cycle);
}

}  // namespace

std::optional<Judgement> judge_cycles(const Case& c) {
  const Job& job = c.job;
  std::map<std::optional<GroupId>, Ids> by_group;
  Ids waiters;
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    const Waiting* waiting = waiting_of(job, id);
    if (waiting == nullptr) continue;
    by_group[waiting->group].push_back(id);
    if (waiting->end == WaitEnd::kTimedOut || waiting->sequence) waiters.push_back(id);
  }
  // Several broken pairs are one fault if they share an end, so links are judged together.
  Ids links;
  for (const Ids& cycle : c.waits.blame.cycles) {
    const Waiting* waiting = waiting_of(job, cycle[0]);
    if (waiting != nullptr && waiting->phase == Phase::kLinkSetup)
      links.insert(links.end(), cycle.begin(), cycle.end());
  }
  std::optional<Judgement> found = c.waits.blame.cycles.size() > 1 ? judge_cycle(c, links, by_group) : std::nullopt;
  if (found && found->verdict.category != Category::kNetwork && found->verdict.category != Category::kConfig)
    found.reset();
  for (const Ids& cycle : c.waits.blame.cycles) {
    if (!found) found = judge_cycle(c, cycle, by_group);
  }
  const bool anyone_is_absent = std::any_of(c.waits.blame.ends.begin(), c.waits.blame.ends.end(), [&](Vertex end) {
    return end != c.waits.elsewhere && job.processes[end].has_log && job.processes[end].waiting.empty();
  });
  // Different calls under one number are a mismatch even where the group's other members are unknown.
  for (const auto& [group, ids] : by_group) {
    const auto is_numbered = [&](ProcessId id) { return waiting_of(job, id)->sequence.has_value(); };
    const auto in_step = [&, &ids = ids](ProcessId id) {
      return waiting_of(job, id)->sequence == waiting_of(job, ids[0])->sequence;
    };
    const bool comparable = std::all_of(ids.begin(), ids.end(), in_step) || (ids.size() > 2 && !anyone_is_absent);
    if (!found && group && comparable && std::all_of(ids.begin(), ids.end(), is_numbered))
      found = compare_calls(job, ids);
  }
  if (!found && !waiters.empty() && c.waits.blame.ends.empty()) found = nobody_stands_out(c, waiters);
  if (found && !found->blamed.empty() && waiting_of(job, found->blamed[0]) != nullptr) {
    found->verdict.phase = waiting_of(job, found->blamed[0])->phase;
  }
  return found;
}

}  // namespace faultline::analysis
