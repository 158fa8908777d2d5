#include "live/probe/trace_map.h"

#include <algorithm>
#include <set>

#include "base/disjoint_sets.h"

namespace faultline::probe {
namespace {

// A trace with its addresses numbered. The numbers start after those of the ports, which stand for their leaves.
struct Walk {
  const Trace* trace;
  std::vector<int> hops;
};

// Nothing if some trace would then pass a switch twice.
std::optional<DisjointSets> find_switches(const std::vector<Walk>& walks, std::size_t size, bool address_per_port) {
  DisjointSets groups(size);
  std::vector<int> before(size, -1);
  for (const auto& [trace, hops] : walks) {
    groups.unite(trace->flow.from, hops.front());
    if (trace->arrived) groups.unite(trace->flow.to, hops.back());
    // A port has one cable, so whatever comes before its address is always the same switch.
    for (std::size_t i = 1; address_per_port && i < hops.size(); ++i) {
      if (before[hops[i]] >= 0) groups.unite(before[hops[i]], hops[i - 1]);
      before[hops[i]] = hops[i - 1];
    }
  }
  for (const Walk& walk : walks) {
    for (std::size_t i = 0; i < walk.hops.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        if (groups.find(walk.hops[i]) == groups.find(walk.hops[j])) return std::nullopt;
      }
    }
  }
  return groups;
}

// Close enough to the order of the numbers.
struct AddressOrder {
  bool operator()(const std::string& one, const std::string& other) const {
    return one.size() != other.size() ? one.size() < other.size() : one < other;
  }
};

// Also true of a routing loop, which has no path to measure.
bool repeats(const Trace& trace) {
  return std::ranges::any_of(trace.hops,
                             [&](const std::string& hop) { return std::ranges::count(trace.hops, hop) > 1; });
}

}  // namespace

bool has_gap(const Trace& trace) { return std::ranges::any_of(trace.hops, &std::string::empty) || repeats(trace); }

std::size_t hash_of(const Trace& trace) {
  std::size_t hash = 0;
  for (const std::string& hop : trace.hops) hash = hash * 31 + std::hash<std::string>()(hop);
  return hash;
}

std::optional<TraceMap> TraceMap::draw(Network& network, std::span<const Trace> traces) {
  const std::size_t ports = network.ports.size();
  std::unordered_map<std::string, int> numbers;
  std::vector<Walk> walks;
  for (const Trace& trace : traces) {
    if (trace.hops.empty() || has_gap(trace)) continue;
    walks.push_back({&trace, {}});
    for (const std::string& hop : trace.hops) {
      walks.back().hops.push_back(numbers.try_emplace(hop, ports + numbers.size()).first->second);
    }
  }
  TraceMap map(network);
  std::optional<DisjointSets> groups = find_switches(walks, ports + numbers.size(), true);
  map.address_per_port_ = groups.has_value();
  if (!groups) groups = find_switches(walks, ports + numbers.size(), false);
  if (!groups || walks.empty()) return std::nullopt;

  // Named after its lowest address, so that a switch keeps its name from sweep to sweep.
  std::map<std::size_t, int> switch_of_group;
  for (const auto& [address, number] : std::map<std::string, int, AddressOrder>(numbers.begin(), numbers.end())) {
    const auto [entry, is_new] = switch_of_group.try_emplace(groups->find(number), network.switches.size());
    if (is_new) network.switches.push_back(address);
    map.switch_of_[address] = entry->second;
  }
  for (std::size_t port = 0; port < ports; ++port) {
    const auto leaf = switch_of_group.find(groups->find(port));
    if (leaf != switch_of_group.end()) network.cables[port].b.switch_index = leaf->second;
  }
  map.lay_cables(traces);
  network.layout = Layout::kTraced;
  return map;
}

// Of several cables between two switches, the n-th address on one side is taken to face the n-th on the other.
void TraceMap::lay_cables(std::span<const Trace> traces) {
  std::map<std::pair<int, int>, std::set<std::string, AddressOrder>> entries;
  for (const Trace& trace : traces) {
    if (trace.hops.empty() || has_gap(trace)) continue;
    if (address_per_port_) network_->cables[trace.flow.from].b.label = trace.hops[0];
    for (std::size_t i = 1; i < trace.hops.size(); ++i) {
      entries[{switch_of_[trace.hops[i - 1]], switch_of_[trace.hops[i]]}].insert(trace.hops[i]);
    }
  }
  for (const auto& [ends, addresses] : entries) {
    const auto [from, to] = ends;
    std::vector<int>& cables = cables_between_[std::minmax(from, to)];
    std::size_t nth = 0;
    for (const std::string& address : addresses) {
      if (nth == cables.size()) {
        cables.push_back(static_cast<int>(network_->cables.size()));
        network_->cables.push_back(
            {.a = {.switch_index = std::min(from, to)}, .b = {.switch_index = std::max(from, to)}});
      }
      Cable& cable = network_->cables[cables[nth]];
      if (address_per_port_) (from < to ? cable.b : cable.a).label = address;
      link_of_[{from, address}] = 2 * cables[nth++] + (from < to ? 0 : 1);
    }
  }
}

// Their only cable, or else one that stands for all that may lie between them.
int TraceMap::link_between(int from, int to) {
  std::vector<int>& cables = cables_between_[std::minmax(from, to)];
  if (cables.empty() || (cables.size() > 1 && !network_->cables[cables.back()].unseen)) {
    cables.push_back(static_cast<int>(network_->cables.size()));
    network_->cables.push_back(
        {.a = {.switch_index = std::min(from, to)}, .b = {.switch_index = std::max(from, to)}, .unseen = true});
  }
  return 2 * cables.back() + (from < to ? 0 : 1);
}

std::optional<Route> TraceMap::route_of(const Trace& trace) {
  Route route{.flow = trace.flow, .links = {link_out_of(trace.flow.from)}, .trace_hash = hash_of(trace)};
  int at = -1;
  for (const std::string& hop : trace.hops) {
    const auto reached = switch_of_.find(hop);
    if (reached == switch_of_.end()) return std::nullopt;
    if (at >= 0) {
      const auto link = link_of_.find({at, hop});
      if (link == link_of_.end()) return std::nullopt;
      route.links.push_back(link->second);
    }
    at = reached->second;
  }
  const int leaf = network_->leaf_of(trace.flow.to);
  if (at < 0 && !trace.arrived) at = network_->leaf_of(trace.flow.from);
  if (at >= 0 && leaf >= 0 && at != leaf) route.links.push_back(link_between(at, leaf));
  route.links.push_back(link_into(trace.flow.to));
  route.length = static_cast<int>(route.links.size());
  return route;
}

}  // namespace faultline::probe
