// Ranks that wait for each other. Inside one collective that is only how its algorithm works, so the members are
// compared; across groups it is a deadlock.
#include <algorithm>
#include <set>
#include <utility>

#include "base/strings.h"
#include "diagnose/propose/minority.h"
#include "diagnose/propose/propose.h"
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

Hypothesis odd_one_out(const Job& job, const Minority& minority, Trait trait, const std::string& name = {}) {
  Hypothesis found{.kind = Kind::kOddOneOut,
                   .category = trait >= Trait::kTls ? Category::kConfig : Category::kCollectiveMismatch,
                   .doubts = {minority.is_tie ? Doubt::kNoMajority : Doubt::kSmallMajority},
                   .difference = {trait, name, minority.odd_value, minority.usual_value, minority.is_tie}};
  found.blame(job, minority.holders);
  if (minority.is_tie) found.places = found.at.size() == 2 ? job.places_of(found.at) : std::vector<Place>();
  for (std::size_t i = 0; i < std::min<std::size_t>(found.at.size(), 3); ++i)
    quote_wait(job.processes[found.at[i]], found.rests_on);
  if (minority.usual_holder) quote_wait(job.processes[*minority.usual_holder], found.rests_on);
  return found;
}

// Members of one group that are all inside it.
std::optional<Hypothesis> compare_calls(const Job& job, const Ids& ids) {
  const auto of = [&](ProcessId id) -> const Waiting& { return *waiting_of(job, id); };
  std::optional<Hypothesis> found;
  if (auto odd = compare(ids, [&](ProcessId id) { return of(id).sequence ? std::to_string(*of(id).sequence) : ""; })) {
    // Between two equal halves, the one that is behind holds the other up.
    if (std::exchange(odd->is_tie, false)) {
      if (to_int64(odd->usual_value) < to_int64(odd->odd_value)) std::swap(odd->usual_value, odd->odd_value);
      std::erase_if(odd->holders, [&](ProcessId id) { return of(id).sequence != to_int64(odd->odd_value); });
    }
    found = odd_one_out(job, *odd, Trait::kSequence);
  } else if (const auto other = compare(ids, [&](ProcessId id) { return of(id).operation; })) {
    found = odd_one_out(job, *other, Trait::kOperation);
  }
  const std::map<std::string, std::string>* arguments = of(ids[0]).arguments;
  if (!found && arguments != nullptr) {
    for (const auto& [name, value] : *arguments) {
      const auto odd = compare(ids, [&, &name = name](ProcessId id) {
        const auto* own = of(id).arguments;
        return own != nullptr && own->contains(name) ? own->at(name) : "";
      });
      if (odd && !found) found = odd_one_out(job, *odd, Trait::kArgument, name);
    }
  }
  // A rank that is behind may have skipped a call or been held up in one, which are different faults.
  const bool in_step =
      std::all_of(ids.begin(), ids.end(), [&](ProcessId id) { return of(id).sequence == of(ids[0]).sequence; });
  if (found && in_step && !found->places.empty() && found->at.size() * 4 <= ids.size()) found->doubts.clear();
  return found;
}

std::optional<Hypothesis> compare_settings(const Job& job, const Ids& cycle) {
  Ids all;
  for (ProcessId id = 0; id < job.processes.size(); ++id) all.push_back(id);
  for (const auto& [key, trait] :
       {std::pair(attribute::kTls, Trait::kTls), {attribute::kLocalDomain, Trait::kSuperPod}}) {
    const auto value_of = [&, key = key](ProcessId id) { return job.processes[id].value_of(key); };
    const std::optional<Minority> among_cycle = compare(cycle, value_of);
    if (!among_cycle) continue;
    const std::optional<Minority> odd = compare(all, value_of);
    Hypothesis found = odd_one_out(job, *odd, trait);
    found.rests_on.insert(found.rests_on.begin(), &job.processes[odd->holders[0]].attribute(key)->quote);
    return found;
  }
  return std::nullopt;
}

Hypothesis broken_path(const Job& job, const std::vector<std::pair<ProcessId, ProcessId>>& pairs) {
  Hypothesis found{.kind = Kind::kMutuallyUnreachable, .category = Category::kNetwork};
  found.doubts = {found.blame_common_end(job, pairs) ? Doubt::kReasonInferred : Doubt::kWhichEnd};
  quote_wait(job.processes[pairs[0].first], found.rests_on);
  quote_wait(job.processes[pairs[0].second], found.rests_on);
  return found;
}

std::vector<std::pair<ProcessId, ProcessId>> mutual(const std::set<std::pair<ProcessId, ProcessId>>& edges) {
  std::vector<std::pair<ProcessId, ProcessId>> pairs;
  std::copy_if(edges.begin(), edges.end(), std::back_inserter(pairs),
               [&](const auto& edge) { return edge.first < edge.second && edges.contains({edge.second, edge.first}); });
  return pairs;
}

std::optional<Hypothesis> explain_links(const Situation& s, const Ids& cycle) {
  const Job& job = s.job;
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
    return odd_one_out(job, *odd, Trait::kOperation);
  }
  if (auto found = compare_settings(job, cycle)) return found;
  std::set<std::pair<ProcessId, ProcessId>> edges;
  for (const ProcessId id : cycle) {
    for (const ProcessId peer : waiting_of(job, id)->peers) edges.emplace(id, peer);
  }
  const auto pairs = mutual(edges);
  return pairs.empty() ? std::nullopt : std::optional(broken_path(job, pairs));
}

Hypothesis deadlock(const Job& job, const Ids& cycle) {
  Hypothesis found{.kind = Kind::kDeadlock,
                   .category = Category::kCollectiveMismatch,
                   .at = cycle,
                   .places = job.places_of(cycle),
                   .doubts = {Doubt::kWhoseOrder}};
  std::ranges::sort(found.at);
  for (std::size_t i = 0; i < std::min<std::size_t>(cycle.size(), 6); ++i)
    found.rests_on.push_back(waiting_of(job, cycle[i])->quotes[0]);
  return found;
}

Hypothesis nobody_stands_out(const Situation& s, const Ids& ids) {
  std::set<std::pair<ProcessId, ProcessId>> lost;
  for (const Claim& claim : s.claims) {
    if (claim.fact->charge == Charge::kLost && claim.accuser && claim.subjects.size() == 1)
      lost.emplace(*claim.accuser, claim.subjects[0]);
  }
  // Two that report each other lost were both alive.
  if (const auto pairs = mutual(lost); !pairs.empty()) return broken_path(s.job, pairs);
  Hypothesis found{
      .kind = Kind::kAllStuck, .category = Category::kHang, .at = ids, .doubts = {Doubt::kNobodyStandsOut}};
  const Waiting& first = *waiting_of(s.job, ids[0]);
  const auto is_in_another_group = [&](ProcessId id) {
    const std::optional<GroupId> group = waiting_of(s.job, id)->group;
    return first.group && group && group != first.group;
  };
  if (std::ranges::any_of(ids, is_in_another_group)) {
    found.kind = Kind::kWaitingInGroups;
    found.category = Category::kCollectiveMismatch;
  } else if (first.phase == Phase::kInit || first.phase == Phase::kLinkSetup) {
    found.kind = Kind::kAllConnecting;
    found.category = Category::kNetwork;
  }
  for (std::size_t i = 0; i < std::min<std::size_t>(ids.size(), 3); ++i)
    quote_wait(s.job.processes[ids[i]], found.rests_on);
  return found;
}

std::optional<Hypothesis> explain_cycle(const Situation& s, Ids cycle,
                                        const std::map<std::optional<GroupId>, Ids>& by_group) {
  const Job& job = s.job;
  std::erase_if(cycle, [&](ProcessId id) { return waiting_of(job, id) == nullptr; });
  if (cycle.size() < 2) return std::nullopt;
  const Waiting& first = *waiting_of(job, cycle[0]);
  const bool is_one_collective = std::all_of(cycle.begin(), cycle.end(), [&](ProcessId id) {
    const Waiting& waiting = *waiting_of(job, id);
    return (waiting.group == first.group || !waiting.group || !first.group) && waiting.phase == first.phase &&
           (!is_point_to_point(waiting) || waiting.phase == Phase::kLinkSetup);
  });
  if (!is_one_collective) return deadlock(job, cycle);
  if (first.phase == Phase::kLinkSetup) return explain_links(s, cycle);
  return compare_calls(job, first.group ? by_group.at(first.group) : cycle);
}

}  // namespace

void propose_cycles(const Situation& s, Hypotheses& out) {
  const Job& job = s.job;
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
  for (const Ids& cycle : s.waits.blame.cycles) {
    const Waiting* waiting = waiting_of(job, cycle[0]);
    if (waiting != nullptr && waiting->phase == Phase::kLinkSetup)
      links.insert(links.end(), cycle.begin(), cycle.end());
  }
  std::optional<Hypothesis> found = s.waits.blame.cycles.size() > 1 ? explain_cycle(s, links, by_group) : std::nullopt;
  if (found && found->category != Category::kNetwork && found->category != Category::kConfig) found.reset();
  for (const Ids& cycle : s.waits.blame.cycles) {
    if (!found) found = explain_cycle(s, cycle, by_group);
  }
  const bool anyone_is_absent = std::any_of(s.waits.blame.ends.begin(), s.waits.blame.ends.end(), [&](Vertex end) {
    return end != s.waits.elsewhere && job.processes[end].has_log && job.processes[end].waiting.empty();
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
  if (!found && !waiters.empty() && s.waits.blame.ends.empty()) found = nobody_stands_out(s, waiters);
  if (!found) return;
  if (const Waiting* own = found->at.empty() ? nullptr : waiting_of(job, found->at[0])) found->phase = own->phase;
  found->grounds = found->places.empty() ? Grounds::kUnplaced : Grounds::kTraced;
  out.push_back(*std::move(found));
}

}  // namespace faultline::analysis
