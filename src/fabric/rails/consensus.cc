#include "fabric/rails/consensus.h"

#include <algorithm>
#include <bitset>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "base/sequences.h"
#include "model/fabric/tally.h"

namespace faultline::fabric {
namespace {

// Cables laid without a plan agree about half of the time on two leaves, and less on more.
constexpr double kLeastAgreement = 0.65;
// With so few hosts, one crossed pair is already a large share of the cables.
constexpr std::size_t kTooFewForShares = 4;

using Votes = std::vector<Tally<NodeId>>;  // by slot

NodeId leaf_in(const Host& host, const Member& member, std::size_t slot) {
  return member.link_of_slot[slot] == kNoLink ? kNone : host.links[member.link_of_slot[slot]].leaf;
}

std::vector<NodeId> leaves_by_slot(const Host& host, const Member& member) {
  std::vector<NodeId> leaves;
  for (std::size_t slot = 0; slot < member.link_of_slot.size(); ++slot) leaves.push_back(leaf_in(host, member, slot));
  return leaves;
}

std::size_t count_departures(const std::vector<NodeId>& actual, const std::vector<NodeId>& wanted) {
  std::size_t count = 0;
  for (std::size_t slot = 0; slot < actual.size(); ++slot) {
    count += static_cast<std::size_t>(actual[slot] != kNone && wanted[slot] != kNone && actual[slot] != wanted[slot]);
  }
  return count;
}

struct Ballot {
  std::vector<Member> members;
  std::size_t family = 0;  // the commonest
  Votes votes;
};

// Hosts of another build may order their slots differently, so they vote only where the commonest build is rare.
Ballot hold_ballot(const Hosts& hosts, std::vector<Member> members, std::size_t slots) {
  Tally<std::size_t> families;
  for (const Member& member : members) families.add(member.family);
  const bool all_vote = families.top_votes() < 3 || families.top_votes() * 3 < members.size();
  Votes votes(slots);
  for (const Member& member : members) {
    if (!all_vote && member.family != families.top()) continue;
    for (std::size_t slot = 0; slot < slots; ++slot) {
      if (const NodeId leaf = leaf_in(hosts.all[member.host], member, slot); leaf != kNone) votes[slot].add(leaf);
    }
  }
  return {std::move(members), families.top(), std::move(votes)};
}

bool agrees_enough(const std::vector<Ballot>& ballots, const HostClass& host_class) {
  double agreeing = 0;  // in hosts
  for (const Ballot& ballot : ballots) {
    double top = 0;
    double total = 0;
    for (const Tally<NodeId>& slot : ballot.votes) {
      top += static_cast<double>(slot.top_votes());
      total += static_cast<double>(slot.total());
    }
    if (total > 0) agreeing += top / total * static_cast<double>(ballot.members.size());
  }
  const std::size_t judged = host_class.hosts - host_class.torn.size();
  return !ballots.empty() && (judged <= kTooFewForShares || agreeing >= kLeastAgreement * static_cast<double>(judged));
}

struct Departure {
  Misplaced cable;
  std::size_t group = 0;
  std::size_t slot = 0;
};

class ClassJudge {
 public:
  ClassJudge(const Topology& topology, const Hosts& hosts, Rails& rails)
      : topology_(topology), hosts_(hosts), rails_(rails) {}

  void add_group(Ballot ballot) {
    RailGroup group{.members = std::move(ballot.members)};
    for (std::size_t slot = 0; slot < ballot.votes.size(); ++slot) {
      const Tally<NodeId>& votes = ballot.votes[slot];
      group.leaves.push_back(votes.has_majority() ? votes.top() : kNone);
      group.rails.push_back(rail_name(group, ballot.family, slot));
      if (votes.has_majority()) slots_of_leaf_[votes.top()].set(slot);
    }
    note_disagreements(group, ballot.votes);

    std::map<std::size_t, Tally<std::vector<NodeId>>> patterns;  // of the families that did not set the rule
    for (const Member& member : group.members) {
      if (member.family != ballot.family) patterns[member.family].add(leaves_by_slot(host_of(member), member));
    }
    for (Member& member : group.members) {
      rails_.by_name = rails_.by_name || !hosts_.layouts[member.family].by_address;
      follow_shifted_names(member, group.leaves);
      const std::optional<std::vector<NodeId>> wanted =
          member.family == ballot.family ? group.leaves
                                         : rule_for_stranger(member, group, ballot.family, patterns[member.family]);
      if (wanted) find_departures(member, *wanted, group);
    }
    rails_.groups.push_back(std::move(group));
  }

  // A rail may have more than one leaf for a group. That is taken for design when many hosts use the other leaf and
  // none has come over from there in exchange.
  void finish() {
    std::map<std::tuple<std::size_t, std::size_t, NodeId>, std::vector<std::size_t>> cohorts;
    std::set<std::pair<std::size_t, NodeId>> entered;
    for (Departure& departure : departures_) {
      const auto slots = slots_of_leaf_.find(departure.cable.link.leaf);
      departure.cable.wrong_rail |= slots != slots_of_leaf_.end() && !slots->second.test(departure.slot);
      entered.emplace(departure.slot, departure.cable.link.leaf);
      cohorts[{departure.group, departure.slot, departure.cable.link.leaf}].push_back(departure.cable.host);
    }
    for (const auto& [cable, group, slot] : departures_) {
      const std::vector<std::size_t>& cohort = cohorts[{group, slot, cable.link.leaf}];
      const bool is_many = cohort.size() > 1 && cohort.size() * 4 >= rails_.groups[group].members.size();
      if (cable.wrong_rail || !is_many || entered.contains({slot, cable.wanted})) {
        rails_.misplaced.push_back(cable);
      } else if (cohort.front() == cable.host) {
        rails_.spread.push_back({cohort, {rails_.groups[group].rails[slot]}, {cable.wanted, cable.link.leaf}});
      }
    }
  }

 private:
  [[nodiscard]] const Host& host_of(const Member& member) const { return hosts_.all[member.host]; }

  [[nodiscard]] std::string rail_name(const RailGroup& group, std::size_t family, std::size_t slot) const {
    for (const Member& member : group.members) {
      if (member.family != family || member.link_of_slot[slot] == kNoLink) continue;
      const std::string& device = topology_.owner(host_of(member).links[member.link_of_slot[slot]].adapter_port).device;
      if (!device.empty()) return device;
    }
    return hosts_.layouts[family].keys[slot];
  }

  // Slots without a majority are crossed if they draw on a leaf that another slot uses too.
  void note_disagreements(const RailGroup& group, const Votes& votes) {
    Tally<NodeId> slots_using;
    for (const Tally<NodeId>& slot : votes) {
      for (const auto& [leaf, count] : slot.all()) slots_using.add(leaf);
    }
    Tie tie;
    Tie spread;
    for (std::size_t slot = 0; slot < votes.size(); ++slot) {
      if (votes[slot].total() == 0 || votes[slot].has_majority()) continue;
      const auto is_shared = [&](const auto& leaf) { return slots_using.votes_for(leaf.first) > 1; };
      Tie& kind = std::ranges::any_of(votes[slot].all(), is_shared) ? tie : spread;
      kind.devices.push_back(group.rails[slot]);
      for (const auto& [leaf, count] : votes[slot].all()) kind.leaves.push_back(leaf);
    }
    for (Tie* kind : {&tie, &spread}) {
      if (kind->devices.empty()) continue;
      sort_unique(kind->leaves);
      for (const Member& member : group.members) kind->hosts.push_back(member.host);
      (kind == &tie ? rails_.ties : rails_.spread).push_back(std::move(*kind));
    }
  }

  // When a card falls off the bus, the driver numbers those behind it one lower. They are still in order.
  void follow_shifted_names(Member& member, const std::vector<NodeId>& leaves) const {
    const Host& host = host_of(member);
    if (host.links.size() >= leaves.size() || hosts_.layouts[host.layout].in_bus_order) return;
    if (count_departures(leaves_by_slot(host, member), leaves) == 0) return;
    std::vector<int> slots = slots_by_leaves(host, leaves);
    if (!slots.empty() && keeps_order(slots)) member.link_of_slot = std::move(slots);
  }

  // For a host whose slots have other keys than the group's, and so were matched by their order alone.
  // Nothing if that order proves nothing.
  std::optional<std::vector<NodeId>> rule_for_stranger(const Member& member, const RailGroup& group,
                                                       std::size_t group_family,
                                                       const Tally<std::vector<NodeId>>& own_kind) {
    const Host& host = host_of(member);
    const std::vector<NodeId> actual = leaves_by_slot(host, member);
    const std::size_t departures = count_departures(actual, group.leaves);
    const bool kind_has_own_rule = own_kind.top_votes() > 1 && own_kind.has_majority() &&
                                   std::ranges::is_permutation(own_kind.top(), group.leaves);
    const bool follows_own_kind = kind_has_own_rule && count_departures(actual, own_kind.top()) < departures;
    const bool order_is_sure = hosts_.layouts[member.family].in_bus_order && hosts_.layouts[group_family].in_bus_order;
    if (follows_own_kind || (!order_is_sure && departures * 2 > host.links.size())) {
      rails_.unverified.push_back(member.host);
      return follows_own_kind && own_kind.top_votes() > 2 ? std::optional(own_kind.top()) : std::nullopt;
    }
    rails_.renumbered.push_back(member.host);
    return group.leaves;
  }

  void find_departures(const Member& member, const std::vector<NodeId>& wanted, const RailGroup& group) {
    const Host& host = host_of(member);
    for (std::size_t slot = 0; slot < wanted.size(); ++slot) {
      const NodeId leaf = leaf_in(host, member, slot);
      if (leaf == kNone || wanted[slot] == kNone || leaf == wanted[slot]) continue;
      const bool in_own_group = std::ranges::find(group.leaves, leaf) != group.leaves.end();
      departures_.push_back({{member.host, host.links[member.link_of_slot[slot]], wanted[slot],
                              usual_port(topology_, host, member, wanted), in_own_group},
                             rails_.groups.size(),
                             slot});
    }
  }

  const Topology& topology_;
  const Hosts& hosts_;
  Rails& rails_;
  std::unordered_map<NodeId, std::bitset<kMostSlots>> slots_of_leaf_;
  std::vector<Departure> departures_;
};

Tie tie_of_torn_host(const Topology& topology, const Hosts& hosts, std::size_t host) {
  Tie tie{.hosts = {host}};
  for (const HostLink& link : hosts.all[host].links) {
    tie.devices.push_back(topology.owner(link.adapter_port).device);
    tie.leaves.push_back(link.leaf);
  }
  return tie;
}

}  // namespace

bool judge_class(const Topology& topology, const Hosts& hosts, HostClass host_class, Rails& rails) {
  std::vector<Ballot> ballots;
  for (std::vector<Member>& group : host_class.groups) {
    if (group.size() > 1) ballots.push_back(hold_ballot(hosts, std::move(group), host_class.slots));
  }
  if (!agrees_enough(ballots, host_class)) return false;
  ClassJudge judge(topology, hosts, rails);
  for (Ballot& ballot : ballots) judge.add_group(std::move(ballot));
  judge.finish();
  for (const std::size_t host : host_class.torn) rails.ties.push_back(tie_of_torn_host(topology, hosts, host));
  return true;
}

std::optional<int> usual_port(const Topology& topology, const Host& host, const Member& member,
                              const std::vector<NodeId>& leaves) {
  Tally<int> numbers;
  for (std::size_t slot = 0; slot < leaves.size(); ++slot) {
    if (leaves[slot] == kNone || leaf_in(host, member, slot) != leaves[slot]) continue;
    const Port& port = topology.port(host.links[member.link_of_slot[slot]].switch_port);
    if (port.has_number()) numbers.add(port.number);
  }
  return numbers.has_majority() ? std::optional(numbers.top()) : std::nullopt;
}

std::vector<int> slots_by_leaves(const Host& host, const std::vector<NodeId>& leaves) {
  std::vector<int> link_of_slot(leaves.size(), kNoLink);
  for (std::size_t link = 0; link < host.links.size(); ++link) {
    std::size_t slot = 0;
    while (slot < leaves.size() && (leaves[slot] != host.links[link].leaf || link_of_slot[slot] != kNoLink)) ++slot;
    if (slot == leaves.size()) return {};
    link_of_slot[slot] = static_cast<int>(link);
  }
  return link_of_slot;
}

bool keeps_order(const std::vector<int>& link_of_slot) {
  std::vector<int> links = link_of_slot;
  std::erase(links, kNoLink);
  return std::ranges::is_sorted(links);
}

}  // namespace faultline::fabric
