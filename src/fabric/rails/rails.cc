#include "fabric/rails/rails.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "fabric/rails/consensus.h"
#include "model/fabric/tally.h"
#include "read/bytes/folder_names.h"

namespace faultline::fabric {
namespace {

// A class this wide and this large is compute hosts, however many other hosts the fabric has.
constexpr std::size_t kComputeSlots = 4;
constexpr std::size_t kComputeHosts = 4;

class Inference {
 public:
  Inference(const Topology& topology, const Hosts& hosts, const HostFilter& filter)
      : topology_(topology), hosts_(hosts), placed_(hosts.all.size()) {
    for (const Host& host : hosts.all) {
      wanted_.push_back(!filter || filter(host.name));
      if (wanted_.back()) wanted_adapters_ += host.links.size();
    }
    for (const HostLink& link : hosts.unnamed) {
      leaves_with_unnamed_.insert(link.leaf);
      ports_with_unnamed_.insert(link.switch_port);
    }
  }

  Rails infer() && {
    const std::vector<std::size_t> candidates = set_aside_one_leaf_hosts();
    for (HostClass& host_class : find_classes(hosts_, candidates)) {
      const std::size_t first_group = rails_.groups.size();
      if (matters(host_class) && judge_class(topology_, hosts_, std::move(host_class), rails_)) {
        class_starts_.push_back(first_group);
      }
    }
    class_starts_.push_back(rails_.groups.size());
    rails_.design = rails_.groups.empty() ? other_design() : Design::kRails;
    if (rails_.design == Design::kRails) adopt_or_leave_out();
    for (std::size_t i = 0; i + 1 < class_starts_.size(); ++i) find_missing(class_starts_[i], class_starts_[i + 1]);
    find_missing_on_one_leaf();
    apply_filter();
    return std::move(rails_);
  }

 private:
  // One such host on a rail's leaf is miscabled; where they are the leaf's majority, it is the design.
  std::vector<std::size_t> set_aside_one_leaf_hosts() {
    std::vector<NodeId> home(hosts_.all.size(), kNone);
    std::vector<int> lead(topology_.nodes().size());
    for (std::size_t i = 0; i < hosts_.all.size(); ++i) {
      if (hosts_.all[i].links.size() < 2) continue;
      Tally<NodeId> leaves;
      for (const HostLink& link : hosts_.all[i].links) leaves.add(link.leaf);
      if (leaves.has_majority()) home[i] = leaves.top();
      for (const auto& [leaf, count] : leaves.all()) lead[leaf] += leaf == home[i] ? 1 : -1;
    }
    std::vector<std::size_t> candidates;
    for (std::size_t i = 0; i < hosts_.all.size(); ++i) {
      const std::size_t adapters = hosts_.all[i].links.size();
      if (home[i] != kNone && lead[home[i]] > 0) {
        one_leaf_hosts_.push_back(i);
      } else if (adapters >= 2 && adapters <= kMostSlots) {
        candidates.push_back(i);
      }
    }
    return candidates;
  }

  // A few storage or management hosts with two adapters make no rail design, and are held to none.
  [[nodiscard]] bool matters(const HostClass& host_class) const {
    std::size_t adapters = 0;
    for (const std::vector<Member>& group : host_class.groups) {
      for (const Member& member : group) adapters += wanted_[member.host] ? hosts_.all[member.host].links.size() : 0;
    }
    const bool is_compute = host_class.slots >= kComputeSlots && host_class.hosts >= kComputeHosts;
    return adapters > 0 && (is_compute || adapters * 2 >= wanted_adapters_) && adapters * 20 >= unnamed_adapters();
  }

  [[nodiscard]] std::size_t unnamed_adapters() const {
    return std::ranges::all_of(wanted_, std::identity{}) ? hosts_.unnamed.size() : 0;
  }

  Design other_design() {
    std::size_t alone = 0;
    std::size_t on_one_leaf = 0;
    for (std::size_t i = 0; i < hosts_.all.size(); ++i) alone += wanted_[i] && hosts_.all[i].links.size() == 1 ? 1 : 0;
    for (const std::size_t i : one_leaf_hosts_) on_one_leaf += wanted_[i] ? hosts_.all[i].links.size() : 0;
    const std::size_t others = wanted_adapters_ - alone - on_one_leaf;
    if (wanted_adapters_ < unnamed_adapters()) return Design::kHostsUnnamed;
    if (on_one_leaf > 0 && on_one_leaf >= std::max(alone, others)) return Design::kOneLeafPerHost;
    if (std::ranges::count(wanted_, true) < 2) return Design::kTooFewHosts;
    return alone >= others ? Design::kOneAdapterPerHost : Design::kNoPattern;
  }

  // A host that matched no class may still be a member that lacks adapters. With half of them or fewer it is taken
  // for a management host, unless it is named like the members and hardly any other host is built like it.
  void adopt_or_leave_out() {
    std::unordered_map<NodeId, std::size_t> group_of_leaf;
    for (std::size_t g = 0; g < rails_.groups.size(); ++g) {
      for (const Member& member : rails_.groups[g].members) placed_[member.host] = true;
      for (const NodeId leaf : rails_.groups[g].leaves) group_of_leaf.emplace(leaf, g);
    }
    for (const Tie& tie : rails_.ties) placed_[tie.hosts.front()] = true;
    Tally<std::size_t> layouts;
    for (const Host& host : hosts_.all) layouts.add(host.layout);

    for (std::size_t i = 0; i < hosts_.all.size(); ++i) {
      if (placed_[i]) continue;
      const Host& host = hosts_.all[i];
      const auto found = group_of_leaf.find(host.links.front().leaf);
      RailGroup* group = found == group_of_leaf.end() ? nullptr : &rails_.groups[found->second];
      std::vector<int> slots = group != nullptr ? slots_by_leaves(host, group->leaves) : std::vector<int>{};
      const bool has_most = !slots.empty() && host.links.size() * 2 > slots.size();
      const bool is_like_members =
          !slots.empty() && layouts.votes_for(host.layout) == 1 && (host.links.size() > 1 || slots.size() == 2) &&
          name_pattern(host.name) == name_pattern(hosts_.all[group->members.front().host].name);
      if (!has_most && !is_like_members) {
        rails_.left_out.push_back(i);
        continue;
      }
      if (!keeps_order(slots)) rails_.unverified.push_back(i);
      group->members.push_back({i, host.layout, std::move(slots)});
    }
  }

  // Over the groups of one class.
  void find_missing(std::size_t first, std::size_t last) {
    const std::size_t slots = rails_.groups[first].leaves.size();
    std::vector<std::vector<std::size_t>> members_with(last - first, std::vector<std::size_t>(slots));
    std::vector<std::size_t> groups_with(slots);
    std::vector<std::string> names(slots);
    for (std::size_t g = first; g < last; ++g) {
      const RailGroup& group = rails_.groups[g];
      for (std::size_t slot = 0; slot < slots; ++slot) {
        const auto has_slot = [&](const Member& member) { return member.link_of_slot[slot] != kNoLink; };
        members_with[g - first][slot] = static_cast<std::size_t>(std::ranges::count_if(group.members, has_slot));
        if (members_with[g - first][slot] * 2 < group.members.size()) continue;
        if (groups_with[slot]++ == 0) names[slot] = group.rails[slot];
      }
    }
    for (std::size_t g = first; g < last; ++g) {
      RailGroup& group = rails_.groups[g];
      const std::vector<std::size_t>& present = members_with[g - first];
      std::vector<std::size_t> expected;
      for (std::size_t slot = 0; slot < slots; ++slot) {
        // Half of the groups lacking several slots is a second kind of rack, not several dead leaves.
        const bool is_usual = groups_with[slot] * 2 > last - first ||
                              (groups_with[slot] * 2 == last - first && std::ranges::count(present, 0) <= 1);
        if (present[slot] == 0 && !names[slot].empty()) group.rails[slot] = names[slot];
        if (present[slot] == 0 && is_usual) rails_.missing_leaves.push_back({g, slot});
        if (present[slot] > 0 && (is_usual || present[slot] * 2 > group.members.size())) expected.push_back(slot);
      }
      for (const Member& member : group.members) find_missing_adapters(group, member, expected);
    }
  }

  void find_missing_adapters(const RailGroup& group, const Member& member, const std::vector<std::size_t>& expected) {
    MissingAdapters missing{.host = member.host, .expected = expected.size()};
    for (const std::size_t slot : expected) {
      if (member.link_of_slot[slot] != kNoLink) continue;
      // It may be there, and only still have its factory description.
      const NodeId leaf = group.leaves[slot];
      const std::optional<int> port = usual_port(topology_, hosts_.all[member.host], member, group.leaves);
      if (port ? ports_with_unnamed_.contains(topology_.find_port(leaf, *port)) : leaves_with_unnamed_.contains(leaf)) {
        continue;
      }
      missing.devices.push_back(group.rails[slot]);
      missing.leaves.push_back(leaf);
    }
    if (!missing.devices.empty()) rails_.missing_adapters.push_back(std::move(missing));
  }

  // Without rails, a host's peers are those that are named like it.
  void find_missing_on_one_leaf() {
    std::map<std::string, Tally<std::size_t>> counts;
    for (const std::size_t i : one_leaf_hosts_)
      counts[name_pattern(hosts_.all[i].name)].add(hosts_.all[i].links.size());
    for (const std::size_t i : one_leaf_hosts_) {
      const Host& host = hosts_.all[i];
      const Tally<std::size_t>& peers = counts[name_pattern(host.name)];
      const bool is_short = host.links.size() < peers.top() && host.links.size() * 2 > peers.top();
      if (is_short && peers.top_votes() * 4 >= peers.total() * 3 &&
          !leaves_with_unnamed_.contains(host.links.front().leaf)) {
        rails_.missing_adapters.push_back({.host = i, .expected = peers.top()});
      }
    }
  }

  void apply_filter() {
    const auto is_dropped = [&](std::size_t host) { return !wanted_[host]; };
    for (std::vector<std::size_t>* list : {&rails_.renumbered, &rails_.unverified, &rails_.left_out}) {
      std::erase_if(*list, is_dropped);
    }
    for (std::vector<Tie>* list : {&rails_.ties, &rails_.spread}) {
      std::erase_if(*list, [&](const Tie& tie) { return std::ranges::all_of(tie.hosts, is_dropped); });
    }
    std::erase_if(rails_.missing_adapters, [&](const MissingAdapters& missing) { return is_dropped(missing.host); });
    std::erase_if(rails_.missing_leaves, [&](const MissingLeaf& missing) {
      return std::ranges::all_of(rails_.groups[missing.group].members, is_dropped, &Member::host);
    });
  }

  const Topology& topology_;
  const Hosts& hosts_;
  std::vector<bool> wanted_;
  std::size_t wanted_adapters_ = 0;
  std::vector<bool> placed_;
  std::vector<std::size_t> one_leaf_hosts_;
  std::vector<std::size_t> class_starts_;  // in rails_.groups
  std::unordered_set<NodeId> leaves_with_unnamed_;
  std::unordered_set<PortId> ports_with_unnamed_;
  Rails rails_;
};

}  // namespace

Rails infer_rails(const Topology& topology, const Hosts& hosts, const HostFilter& filter) {
  return Inference(topology, hosts, filter).infer();
}

}  // namespace faultline::fabric
