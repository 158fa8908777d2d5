#include "live/probe/network.h"

namespace faultline::probe {

std::vector<std::vector<int>> Network::rails() const {
  std::vector<std::vector<int>> all;
  for (int port = 0; port < std::ssize(ports); ++port) {
    if (ports[port].rail >= std::ssize(all)) all.resize(ports[port].rail + 1);
    all[ports[port].rail].push_back(port);
  }
  return all;
}

Network make_network(std::vector<std::string> hosts, std::vector<Port> ports) {
  Network network{.hosts = std::move(hosts), .ports = std::move(ports)};
  for (int port = 0; port < std::ssize(network.ports); ++port) network.cables.push_back({.a = {.port = port}});
  return network;
}

Place place_of_host(const Network& network, int host) {
  return {.kind = PlaceKind::kNode, .node = network.hosts[host], .host = network.hosts[host]};
}

Place place_of_cable(const Network& network, int cable) {
  Place place{.kind = PlaceKind::kLink};
  for (const End* end : {&network.cables[cable].a, &network.cables[cable].b}) {
    if (end->port >= 0) {
      const Port& port = network.ports[end->port];
      place.node = place.host = network.hosts[port.host];
      place.ends.push_back({.node = place.node, .port = port.interface});
    } else if (end->switch_index >= 0) {
      place.ends.push_back({.switch_name = network.switches[end->switch_index], .port = end->label});
    }
  }
  return place;
}

std::string name_of_end(const Network& network, const End& end) {
  if (end.port >= 0) return network.hosts[network.ports[end.port].host] + " " + network.ports[end.port].interface;
  if (end.switch_index < 0) return "";
  return network.switches[end.switch_index] + (end.label.empty() ? "" : " port " + end.label);
}

int Routes::add(Route route) {
  for (const int link : route.links) {
    if (link >= link_limit()) crossing_.resize(link + 1);
    crossing_[link].push_back(size());
  }
  routes_.push_back(std::move(route));
  return size() - 1;
}

const std::vector<int>& Routes::crossing(int link) const {
  static const std::vector<int> kNone;
  return link < link_limit() ? crossing_[link] : kNone;
}

}  // namespace faultline::probe
