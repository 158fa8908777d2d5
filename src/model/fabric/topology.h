// A fabric as a graph: adapters and switches, their ports, and the cables between them.
// Load one with load_survey() of model/fabric/survey.h.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/fabric/guid_index.h"
#include "model/fabric/notation.h"
#include "model/place.h"

namespace faultline::fabric {

using NodeId = std::uint32_t;
using PortId = std::uint32_t;
inline constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

// Readers refuse higher port numbers. Ports that have only a name, as on Ethernet, are numbered above it.
inline constexpr int kMaxPortNumber = 4095;

// kService is an aggregation node, router or gateway: it has a cable, but belongs to no host.
enum class NodeKind : std::uint8_t { kAdapter, kSwitch, kService };
constexpr auto names_of(NodeKind) { return std::array{"adapter", "switch", "service"}; }

// A line of input, kept by Topology::remember().
struct Origin {
  std::uint32_t file = kNone;
  std::uint32_t line = 0;
  std::uint32_t block = 0;
  std::uint16_t offset = 0;
  std::uint16_t length = 0;
};

struct NumberedPort {
  int number = 0;
  PortId id = kNone;
};

struct Node {
  Guid guid = 0;  // 0 where the input has none, as with LLDP
  Guid system_guid = 0;
  NodeKind kind = NodeKind::kAdapter;
  bool socket_direct = false;
  int port_count = 0;  // cabled or not; 0 if unknown
  int device_id = 0;   // the chip
  std::string description;
  std::string host;                 // of an adapter; empty if nothing names it
  std::string device;               // of an adapter: "mlx5_0", "HCA-1", "eth2", "device 5"
  std::string chassis;              // of an Ethernet switch: tells apart those of one name
  std::vector<NumberedPort> ports;  // ascending
};

struct Port {
  NodeId node = kNone;
  PortId peer = kNone;
  int number = 0;
  int lid = 0;
  Guid guid = 0;
  Rate rate;
  RateSet supported;
  bool inactive = false;  // it has a physical link, but no subnet manager has brought it up
  std::optional<PciAddress> pci;
  std::string label;  // "1/27/2", "swp30"
  Origin origin;      // the line that names its cable

  [[nodiscard]] bool has_number() const { return number <= kMaxPortNumber; }
};

// Ids stay valid as the topology grows; references do not.
class Topology {
 public:
  [[nodiscard]] std::span<const Node> nodes() const { return nodes_; }
  [[nodiscard]] std::span<const Port> ports() const { return ports_; }
  [[nodiscard]] const Node& node(NodeId id) const { return nodes_[id]; }
  [[nodiscard]] Node& node(NodeId id) { return nodes_[id]; }
  [[nodiscard]] const Port& port(PortId id) const { return ports_[id]; }
  [[nodiscard]] Port& port(PortId id) { return ports_[id]; }
  [[nodiscard]] const Node& owner(PortId id) const { return nodes_[ports_[id].node]; }

  // These give kNone for what is not there. A port's GUID finds its node too.
  [[nodiscard]] NodeId find_node(Guid guid) const { return by_guid_.find(guid); }
  [[nodiscard]] PortId find_port(NodeId node, int number) const;
  // The node or port that is `id` in another topology.
  [[nodiscard]] NodeId find_node_like(const Node& other) const;
  [[nodiscard]] PortId find_port_like(const Topology& other, PortId id) const;

  // These add what is not there yet. `guid` must not be 0.
  NodeId add_node(Guid guid);
  NodeId add_switch(std::string_view name, std::string_view chassis = {});
  NodeId add_adapter(std::string_view host, std::string_view device);
  PortId add_port(NodeId node, int number);
  PortId add_port(NodeId node, std::string_view name);  // "7" is port 7; "swp7" is a label

  void set_port_guid(PortId id, Guid guid);
  // Sets the description unless there is one, and what follows from it: host, device, or that it is a service.
  void describe(NodeId id, NodeKind kind, std::string_view description);
  // Sets the label, and the PCI address if the label spells one.
  void set_label(PortId id, std::string_view label);
  // Gives a host to the adapters that add_adapter() made without one.
  void name_host(std::string_view host);
  // False, and nothing changes, if either port has another cable already.
  bool connect(PortId a, PortId b, const Origin& origin = {});
  void disconnect(PortId id);
  // Adds all that `other` knows and this does not. Gives the number of its cables that contradict those here.
  std::size_t merge(const Topology& other);

  [[nodiscard]] Origin remember(std::string_view file, std::int64_t line, std::string_view text);
  [[nodiscard]] Quote quote(const Origin& origin) const;

 private:
  NodeId add_node_like(const Node& other);
  NodeId add_named(std::string key);

  std::vector<Node> nodes_;
  std::vector<Port> ports_;
  GuidIndex by_guid_;
  std::unordered_map<std::string, NodeId> by_name_;
  std::unordered_map<std::string, PortId> by_label_;
  std::vector<std::string> files_;
  std::vector<std::string> text_blocks_;
};

// A cable from a host's adapter to a switch.
struct HostLink {
  PortId adapter_port = kNone;  // owner() of it has `host` and `device`
  PortId switch_port = kNone;
  NodeId leaf = kNone;
};

// All of them, those of adapters that name no host too.
[[nodiscard]] std::vector<HostLink> host_links(const Topology& topology);

// For each node, how many cables lie between it and the nearest leaf: 0 for a leaf, 1 for a spine; -1 for what is no
// switch or reaches no leaf. A spine does not become a leaf by a management host or two.
[[nodiscard]] std::vector<int> switch_tiers(const Topology& topology);

// What people call a node: "leaf-3", "gpu07 mlx5_2", or its GUID where the description is the factory's.
[[nodiscard]] std::string display_name(const Node& node);
// What is printed beside the port on the box; empty if that is just its number.
[[nodiscard]] std::string printed_label(const Topology& topology, NodeId id, int number);
// The port's link, or the port alone if its cable is unknown. A host's end comes first.
[[nodiscard]] Place place_of_link(const Topology& topology, PortId id);

}  // namespace faultline::fabric
