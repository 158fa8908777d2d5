// Draws a routed network from traces. A switch answers from one address or from a different one on each port;
// which of the two holds, and which addresses are one switch, is worked out from the traces themselves.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "live/probe/network.h"
#include "live/probe/prober.h"

namespace faultline::probe {

class TraceMap {
 public:
  // Adds switches and cables to `network`, which must outlive the map. Gives nothing, and leaves the network alone,
  // if the traces contradict each other, as they do when all leaves share one gateway address.
  [[nodiscard]] static std::optional<TraceMap> draw(Network& network, std::span<const Trace> traces);

  // Nothing if the trace has a gap or a hop that is not on the map. One that died on the way is continued to its
  // destination's leaf, so that a link that drops everything is still measured and named.
  [[nodiscard]] std::optional<Route> route_of(const Trace& trace);

 private:
  explicit TraceMap(Network& network) : network_(&network) {}

  void lay_cables(std::span<const Trace> traces);
  int link_between(int from, int to);

  Network* network_;
  bool address_per_port_ = false;
  std::unordered_map<std::string, int> switch_of_;
  std::map<std::pair<int, std::string>, int> link_of_;  // by the switch that it leaves and the address that it reaches
  std::map<std::pair<int, int>, std::vector<int>> cables_between_;
};

[[nodiscard]] bool has_gap(const Trace& trace);
[[nodiscard]] std::size_t hash_of(const Trace& trace);

}  // namespace faultline::probe
