#include <algorithm>
#include <cmath>
#include <map>

#include "fabric/health/symptom.h"

namespace faultline::fabric {
namespace {

constexpr std::uint64_t kLeastWait = 1000;
constexpr double kLeastWaitPerPacket = 10;
// Without a count of packets a port can only be compared with the others, and it takes more to convince.
constexpr double kLeastWaitAlone = 1e6;
constexpr int kMostHops = 8;

Bottleneck waiting_of(const PortHealth& health) {
  const auto in = [&](const Counters& counters, Tense tense) {
    return Bottleneck{health.port, tense, counters[Counter::kTransmitWait], counters[Counter::kTransmitPackets]};
  };
  if (health.since_earlier.has(Counter::kTransmitWait)) return in(health.since_earlier, Tense::kGrowing);
  const Bottleneck lately = in(health.during_dump, Tense::kGrowing);
  const bool waits_now = lately.wait >= kLeastWait && lately.packets > 0 &&
                         static_cast<double>(lately.wait) >= kLeastWaitPerPacket * static_cast<double>(lately.packets);
  return waits_now ? lately : in(health.totals, Tense::kHistory);
}

double severity(const Bottleneck& port) {
  return static_cast<double>(port.wait) / (port.packets > 0 ? static_cast<double>(port.packets) : kLeastWaitAlone);
}

std::map<PortId, Bottleneck> find_waiting_ports(const Survey& survey) {
  std::vector<double> waits;
  std::vector<double> ratios;
  for (const PortHealth& health : survey.health) {
    if (!health.totals.has(Counter::kTransmitWait)) continue;
    const Bottleneck port = waiting_of(health);
    waits.push_back(static_cast<double>(port.wait));
    if (port.packets > 0) ratios.push_back(severity(port));
  }
  const double wait_bar = std::max(kLeastWaitAlone, kStandsOut * common_level(std::move(waits), survey.unlisted_ports));
  const double ratio_bar = std::max(kLeastWaitPerPacket, kStandsOut * common_level(std::move(ratios)));
  std::map<PortId, Bottleneck> waiting;
  for (const PortHealth& health : survey.health) {
    const Bottleneck port = waiting_of(health);
    const bool stands_out = port.packets > 0 ? severity(port) >= ratio_bar : static_cast<double>(port.wait) >= wait_bar;
    if (port.wait >= kLeastWait && stands_out) waiting.emplace(port.port, port);
  }
  return waiting;
}

// A port waits for room in the node at its far end. If that is a switch that has a waiting port further along the
// packets' way, the cause is there. Packets that have turned down towards a leaf never go up again.
PortId follow_downstream(const Topology& topology, const std::vector<int>& tiers,
                         const std::map<NodeId, std::vector<const Bottleneck*>>& waiting_at, PortId port) {
  for (int hop = 0; hop < kMostHops && topology.port(port).peer != kNone; ++hop) {
    const NodeId from = topology.port(port).node;
    const NodeId here = topology.port(topology.port(port).peer).node;
    const auto candidates = waiting_at.find(here);
    if (tiers[here] < 0 || candidates == waiting_at.end()) break;
    const auto next = std::ranges::find_if(candidates->second, [&](const Bottleneck* candidate) {
      const PortId far = topology.port(candidate->port).peer;
      if (far == kNone || topology.port(far).node == from) return false;
      return tiers[from] <= tiers[here] || tiers[topology.port(far).node] < tiers[here];
    });
    if (next == candidates->second.end()) break;
    port = (*next)->port;
  }
  return port;
}

}  // namespace

std::vector<Bottleneck> check_congestion(const Survey& survey, Symptoms& symptoms) {
  const Topology& topology = survey.topology;
  std::map<PortId, Bottleneck> waiting = find_waiting_ports(survey);
  if (waiting.empty()) return {};
  const auto is_worse = [](const Bottleneck& a, const Bottleneck& b) {
    return a.tense != b.tense ? a.tense < b.tense : severity(a) > severity(b);
  };
  std::map<NodeId, std::vector<const Bottleneck*>> waiting_at;
  for (const auto& [id, port] : waiting) waiting_at[topology.port(id).node].push_back(&port);
  for (auto& [node, ports] : waiting_at) {
    std::ranges::stable_sort(ports, [&](const Bottleneck* a, const Bottleneck* b) { return is_worse(*a, *b); });
  }

  const std::vector<int> tiers = switch_tiers(topology);
  std::map<PortId, Bottleneck> roots;
  for (const auto& [id, port] : waiting) {
    const PortId end = follow_downstream(topology, tiers, waiting_at, id);
    Bottleneck& root = roots.try_emplace(end, waiting.at(end)).first->second;
    if (end != id) root.upstream.push_back(id);
  }
  std::vector<Bottleneck> found;
  for (auto& [id, root] : roots) {
    const PortId peer = topology.port(id).peer;
    const bool ends_at_adapter = peer != kNone && topology.owner(peer).kind == NodeKind::kAdapter;
    symptoms.all.push_back({id, Ailment::kCongestion, root.tense, std::log10(severity(root) + 1) / 2, root,
                            survey.health_of(id)->origin, root.tense != Tense::kGrowing && !ends_at_adapter});
    found.push_back(std::move(root));
  }
  std::ranges::stable_sort(found, is_worse);
  return found;
}

}  // namespace faultline::fabric
