#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <unordered_map>

#include "fabric/health/symptom.h"
#include "model/fabric/tally.h"
#include "read/bytes/folder_names.h"

namespace faultline::fabric {
namespace {

constexpr double kRateWeight = 10;
constexpr std::size_t kFewestPeers = 3;

struct Cable {
  PortId near = kNone;  // the host's end, if it has one
  Rate rate;
  const Tally<Rate>* peers = nullptr;
  const Tally<Rate>* neighbours = nullptr;  // the cables of its kind on the same switch
};

// So many that somebody meant it: a rack of older hosts, or splitter cables.
bool is_common(const Tally<Rate>& among, Rate rate, std::size_t at_least) {
  return among.votes_for(rate) >= at_least && among.votes_for(rate) * 4 >= among.total();
}

// A cable's peers join the same chips and, for a host's, belong to hosts that are named and built alike.
class Peers {
 public:
  explicit Peers(const Topology& topology) : topology_(topology) {
    for (const Node& node : topology.nodes()) {
      if (node.kind == NodeKind::kAdapter && !node.host.empty()) ++adapters_of_host_[node.host];
    }
  }

  Cable add(PortId near, Rate rate) {
    const Node& mine = topology_.owner(near);
    const Port& far = topology_.port(topology_.port(near).peer);
    const int far_chip = topology_.node(far.node).device_id;
    const bool is_host = mine.kind == NodeKind::kAdapter;
    const std::size_t adapters = mine.host.empty() ? 0 : adapters_of_host_[mine.host];
    // Within a host, the adapters for storage may be slower than those for compute.
    const std::string role = is_host ? name_pattern(mine.host) + ' ' + (adapters > 1 ? mine.device : "") : "";
    const std::pair<int, int> chips =
        is_host ? std::pair(mine.device_id, far_chip) : std::pair<int, int>(std::minmax(mine.device_id, far_chip));
    Tally<Rate>& peers = by_role_[{chips, role}];
    Tally<Rate>& neighbours = by_switch_[{far.node, is_host ? mine.device_id : -1, adapters > 1}];
    peers.add(rate);
    neighbours.add(rate);
    return {near, rate, &peers, &neighbours};
  }

 private:
  const Topology& topology_;
  std::unordered_map<std::string_view, std::size_t> adapters_of_host_;
  std::map<std::pair<std::pair<int, int>, std::string>, Tally<Rate>> by_role_;
  std::map<std::tuple<NodeId, int, bool>, Tally<Rate>> by_switch_;
};

// The rate that the cable's peers run, if it is faster and the cable is an exception among them.
std::optional<Rate> rate_of_peers(const Topology& topology, const Cable& cable) {
  const bool is_host = topology.owner(cable.near).kind == NodeKind::kAdapter;
  // A host that is the only one of its kind can be held to its neighbours only if they are known to have its chip.
  const bool by_neighbours = cable.peers->total() < kFewestPeers && topology.owner(cable.near).device_id != 0;
  const Tally<Rate>& peers = by_neighbours ? *cable.neighbours : *cable.peers;
  if (!peers.has_majority() || peers.top().gigabits() <= cable.rate.gigabits()) return std::nullopt;
  if (by_neighbours && cable.peers->votes_for(cable.rate) > 1) return std::nullopt;
  const bool fills_its_leaf = is_host && cable.neighbours->top() == cable.rate && cable.neighbours->top_votes() > 3;
  return is_common(peers, cable.rate, 4) || fills_its_leaf ? std::nullopt : std::optional(peers.top());
}

}  // namespace

void check_rates(const Topology& topology, Symptoms& symptoms) {
  Peers peers(topology);
  std::vector<Cable> cables;
  std::vector<PortId> inactive;
  for (PortId id = 0; id < topology.ports().size(); ++id) {
    const Port& port = topology.port(id);
    if (port.peer == kNone || port.peer < id) continue;
    const Port& other = topology.port(port.peer);
    if (topology.node(port.node).kind == NodeKind::kService || topology.node(other.node).kind == NodeKind::kService) {
      continue;
    }
    const PortId near = topology.node(other.node).kind == NodeKind::kAdapter ? port.peer : id;
    if (port.inactive || other.inactive) inactive.push_back(near);
    const Rate rate = port.rate.known() ? port.rate : other.rate;
    if (rate.known()) cables.push_back(peers.add(near, rate));
  }

  std::map<std::pair<Rate, Rate>, std::size_t> by_design;
  for (const Cable& cable : cables) {
    const Port& near = topology.port(cable.near);
    const Rate possible = (near.supported & topology.port(near.peer).supported).best();
    const auto add = [&](double lost_factor, Rate expected, bool of_peers) {
      symptoms.all.push_back({cable.near, Ailment::kRate, Tense::kPresent, kRateWeight + std::log2(lost_factor),
                              RateSign{cable.rate, expected, of_peers}, near.origin});
    };
    const bool is_below_possible = cable.rate.gigabits() < possible.gigabits();
    if (is_below_possible && !is_common(*cable.peers, cable.rate, 4)) {
      add(possible.gigabits() / cable.rate.gigabits(), possible, false);
    } else if (is_below_possible) {
      ++by_design[{cable.rate, possible}];
    } else if (const std::optional<Rate> usual = rate_of_peers(topology, cable)) {
      add(usual->gigabits() / cable.rate.gigabits(), *usual, true);
    } else if (cable.rate.lanes == 1 && !possible.known() && !is_common(*cable.peers, cable.rate, 4)) {
      add(4, {}, false);
    }
  }
  for (const auto& [rates, count] : by_design) symptoms.common.push_back({RateSign{rates.first, rates.second}, count});

  if (inactive.size() * 2 > cables.size() && inactive.size() > 1) {
    symptoms.common.push_back({InactiveSign{}, inactive.size()});
    return;
  }
  for (const PortId id : inactive) {
    symptoms.all.push_back(
        {id, Ailment::kInactive, Tense::kPresent, 2 * kRateWeight, InactiveSign{}, topology.port(id).origin});
  }
}

}  // namespace faultline::fabric
