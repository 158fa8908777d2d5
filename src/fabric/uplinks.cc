#include "fabric/uplinks.h"

#include <algorithm>
#include <map>

#include "base/disjoint_sets.h"
#include "model/fabric/tally.h"

namespace faultline::fabric {
namespace {

struct Leaf {
  NodeId id = kNone;
  std::size_t adapters = 0;
  Tally<NodeId> uplinks;

  // As many cables to each of its spines: the mark of a plan, not of an accident.
  [[nodiscard]] bool is_even() const { return uplinks.top_votes() * uplinks.all().size() == uplinks.total(); }
};

// Leaves are peers if they are one model, and a chain of shared spines joins them.
std::vector<std::vector<Leaf>> find_peers(const Topology& topology) {
  const std::vector<int> tiers = switch_tiers(topology);
  DisjointSets joined(tiers.size());
  std::vector<Leaf> leaves;
  for (NodeId id = 0; id < tiers.size(); ++id) {
    if (tiers[id] != 0) continue;
    Leaf& leaf = leaves.emplace_back(Leaf{.id = id});
    for (const NumberedPort& port : topology.node(id).ports) {
      const PortId peer = topology.port(port.id).peer;
      if (peer == kNone) continue;
      const NodeId neighbour = topology.port(peer).node;
      if (tiers[neighbour] < 0 && topology.node(neighbour).kind == NodeKind::kAdapter) ++leaf.adapters;
      if (tiers[neighbour] <= 0) continue;
      leaf.uplinks.add(neighbour);
      joined.unite(neighbour, id);
    }
  }
  std::map<std::pair<std::size_t, int>, std::vector<Leaf>> sets;
  for (Leaf& leaf : leaves)
    sets[{joined.find(leaf.id), topology.node(leaf.id).port_count / 2}].push_back(std::move(leaf));
  std::vector<std::vector<Leaf>> peers;
  for (auto& [key, set] : sets) peers.push_back(std::move(set));
  return peers;
}

void compare_with_peers(const std::vector<Leaf>& peers, std::vector<MissingUplinks>& found) {
  Tally<std::size_t> counts;
  std::map<NodeId, Tally<std::size_t>> cables_to_spine;
  for (const Leaf& leaf : peers) {
    counts.add(leaf.uplinks.total());
    for (const auto& [spine, cables] : leaf.uplinks.all()) cables_to_spine[spine].add(cables);
  }
  const std::size_t expected = counts.top();
  if (counts.top_votes() * 3 < peers.size()) return;
  std::erase_if(cables_to_spine, [&](const auto& spine) { return spine.second.total() * 2 < peers.size(); });
  std::size_t most_adapters = 0;
  for (const Leaf& leaf : peers) {
    if (leaf.uplinks.total() == expected) most_adapters = std::max(most_adapters, leaf.adapters);
  }

  for (const Leaf& leaf : peers) {
    const std::size_t present = leaf.uplinks.total();
    if (present >= expected) continue;
    // Far fewer is a leaf of another kind if it has hosts in proportion, or if others are built just like it.
    const bool far_fewer = present * 4 < expected * 3;
    const bool in_proportion = leaf.adapters * expected <= most_adapters * present;
    if (far_fewer && (in_proportion || (leaf.is_even() && counts.votes_for(present) > 1))) continue;
    MissingUplinks missing{leaf.id, present, expected};
    for (const auto& [spine, cables] : cables_to_spine) {
      if (leaf.uplinks.votes_for(spine) < cables.top()) missing.spines.push_back(spine);
    }
    // Where leaves use different spines, those that it does not reach are not what it lacks.
    if (missing.spines.size() > expected - present) missing.spines.clear();
    found.push_back(std::move(missing));
  }
}

}  // namespace

std::vector<MissingUplinks> find_missing_uplinks(const Topology& topology) {
  std::vector<MissingUplinks> found;
  for (const std::vector<Leaf>& peers : find_peers(topology)) compare_with_peers(peers, found);
  std::ranges::sort(found, [&](const MissingUplinks& a, const MissingUplinks& b) {
    if (a.expected - a.present != b.expected - b.present) return a.expected - a.present > b.expected - b.present;
    return natural_less(display_name(topology.node(a.leaf)), display_name(topology.node(b.leaf)));
  });
  return found;
}

}  // namespace faultline::fabric
