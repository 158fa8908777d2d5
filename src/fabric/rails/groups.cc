#include "fabric/rails/groups.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <unordered_map>

#include "base/sequences.h"
#include "model/fabric/tally.h"

namespace faultline::fabric {
namespace {

// These keep the work linear where every host differs from every other.
constexpr std::size_t kMostCommonLayouts = 32;
constexpr std::size_t kMostGroupsOnALeaf = 16;

struct Role {
  std::size_t family = 0;
  std::vector<int> link_of_slot;
};

// For each key of `family`, its place in `layout`.
std::vector<int> match_keys(const Layout& layout, const Layout& family) {
  std::vector<int> places;
  for (const std::string& key : family.keys) {
    const auto found = std::ranges::find(layout.keys, key);
    places.push_back(found == layout.keys.end() ? kNoLink : static_cast<int>(found - layout.keys.begin()));
  }
  return places;
}

// Whether `part` is `whole` without some, but fewer than half, of its adapters.
bool is_most_of(const Layout& part, const Layout& whole) {
  if (part.keys.size() >= whole.keys.size() || part.keys.size() * 2 <= whole.keys.size()) return false;
  const std::vector<int> places = match_keys(whole, part);
  return std::ranges::find(places, kNoLink) == places.end();
}

// Of two layouts where one is most of the other, the larger is the design unless it is rare. Then its further
// adapters are extras, and otherwise the hosts of the smaller lack some.
std::vector<Role> assign_roles(const std::vector<Layout>& layouts, const std::vector<std::size_t>& hosts_with) {
  std::vector<std::size_t> common(layouts.size());
  std::iota(common.begin(), common.end(), 0);
  std::erase_if(common, [&](std::size_t i) { return hosts_with[i] == 0; });
  std::ranges::stable_sort(common, std::greater{}, [&](std::size_t i) { return hosts_with[i]; });
  const std::vector<std::size_t> used = common;
  common.resize(std::min(common.size(), kMostCommonLayouts));
  const auto outweighs = [&](std::size_t whole, std::size_t part) {
    return hosts_with[whole] * 4 >= hosts_with[part] && (hosts_with[whole] > 1 || hosts_with[part] == 1);
  };

  std::vector<std::size_t> leans_on(layouts.size());
  for (const std::size_t i : used) {
    const auto found = std::ranges::find_if(common, [&](std::size_t other) {
      return (outweighs(other, i) && is_most_of(layouts[i], layouts[other])) ||
             (!outweighs(i, other) && is_most_of(layouts[other], layouts[i]));
    });
    leans_on[i] = found == common.end() ? i : *found;
  }
  std::vector<Role> roles(layouts.size());
  for (const std::size_t i : used) {
    std::size_t family = i;
    for (std::size_t step = 0; step < kMostCommonLayouts; ++step) family = leans_on[family];
    roles[i] = {family, match_keys(layouts[i], layouts[family])};
  }
  return roles;
}

std::vector<NodeId> leaves_of(const Host& host, const Member& member) {
  std::vector<NodeId> leaves;
  for (const int link : member.link_of_slot) {
    if (link != kNoLink) leaves.push_back(host.links[link].leaf);
  }
  sort_unique(leaves);
  return leaves;
}

// The commonest sets of leaves found groups; a rarer set joins the group that has most of its leaves.
void form_groups(const Hosts& hosts, std::vector<Member> members, HostClass& host_class) {
  std::map<std::vector<NodeId>, std::vector<Member>> by_leaves;
  for (Member& member : members) by_leaves[leaves_of(hosts.all[member.host], member)].push_back(std::move(member));
  std::vector<decltype(by_leaves)::value_type*> sets;
  for (auto& set : by_leaves) sets.push_back(&set);
  std::ranges::sort(sets, {}, [](const auto* set) {
    return std::tuple(-std::ssize(set->second), -std::ssize(set->first), set->second.front().host);
  });

  std::unordered_map<NodeId, std::vector<std::size_t>> groups_on_leaf;
  for (auto* set : sets) {
    auto& [leaves, cohort] = *set;
    Tally<std::size_t> shared;
    for (const NodeId leaf : leaves) {
      for (const std::size_t group : groups_on_leaf[leaf]) shared.add(group);
    }
    const bool is_unique =
        std::ranges::count_if(shared.all(), [&](const auto& votes) { return votes.second == shared.top_votes(); }) == 1;
    const bool is_rare = shared.total() > 0 && cohort.size() * 2 <= host_class.groups[shared.top()].size();
    const bool has_half = shared.top_votes() * 2 >= leaves.size();
    if (is_unique && (shared.top_votes() * 2 > leaves.size() || (is_rare && (has_half || shared.top_votes() > 1)))) {
      std::ranges::move(cohort, std::back_inserter(host_class.groups[shared.top()]));
    } else if (is_rare && has_half) {
      for (const Member& member : cohort) host_class.torn.push_back(member.host);
    } else {
      for (const NodeId leaf : leaves) {
        if (groups_on_leaf[leaf].size() < kMostGroupsOnALeaf) groups_on_leaf[leaf].push_back(host_class.groups.size());
      }
      host_class.groups.push_back(std::move(cohort));
    }
  }
  for (std::vector<Member>& group : host_class.groups) std::ranges::sort(group, {}, &Member::host);
  std::ranges::sort(host_class.groups, {}, [](const std::vector<Member>& group) { return group.front().host; });
}

}  // namespace

std::vector<HostClass> find_classes(const Hosts& hosts, std::span<const std::size_t> candidates) {
  std::vector<std::size_t> hosts_with(hosts.layouts.size());
  for (const std::size_t host : candidates) ++hosts_with[hosts.all[host].layout];
  const std::vector<Role> roles = assign_roles(hosts.layouts, hosts_with);

  std::map<std::size_t, std::vector<Member>, std::greater<>> by_slots;
  for (const std::size_t host : candidates) {
    const Role& role = roles[hosts.all[host].layout];
    by_slots[role.link_of_slot.size()].push_back({host, role.family, role.link_of_slot});
  }
  std::vector<HostClass> classes;
  for (auto& [slots, members] : by_slots) {
    classes.push_back({.slots = slots, .hosts = members.size()});
    form_groups(hosts, std::move(members), classes.back());
  }
  return classes;
}

}  // namespace faultline::fabric
