// Groups adapters into hosts, and orders each host's adapters into slots.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/fabric/topology.h"

namespace faultline::fabric {

// The rails of a host with more adapters than this are not judged.
inline constexpr std::size_t kMostSlots = 64;

// What hosts of one build have in common: the addresses of their adapters or, without those, the device names.
struct Layout {
  std::vector<std::string> keys;  // in slot order
  bool by_address = false;
  // The order of the keys is that of the PCI buses. "mlx5_3" is only likely to be, and "HCA-3" less so.
  bool in_bus_order = false;
};

struct Host {
  std::string name;
  std::vector<HostLink> links;  // in the order of its layout's keys
  std::size_t layout = 0;
};

struct Hosts {
  std::vector<Host> all;  // in natural order of their names
  std::vector<Layout> layouts;
  // Adapters that name no host, or one whose adapters cannot be told apart, as when machines share a name.
  std::vector<HostLink> unnamed;
};

// An Ethernet host's management interfaces are left out.
[[nodiscard]] Hosts find_hosts(const Topology& topology);

}  // namespace faultline::fabric
