#include "model/fabric/topology.h"

#include <algorithm>
#include <utility>

#include "base/hosts.h"
#include "base/strings.h"
#include "knowledge/secrets/mask.h"

namespace faultline::fabric {
namespace {

constexpr std::size_t kTextBlockBytes = 60'000;  // so that Origin::offset holds any place in one
constexpr std::size_t kMostQuotedBytes = 240;
constexpr int kQuantum2 = 0xd2f2;
constexpr int kQuantum2Ports = 64;

std::string switch_key(std::string_view name) { return fmt::format("s\n{}", name); }
std::string chassis_key(std::string_view chassis) { return fmt::format("c\n{}", chassis); }
std::string adapter_key(std::string_view host, std::string_view device) {
  return fmt::format("a\n{}\n{}", host, device);
}
std::string label_key(NodeId node, std::string_view label) { return fmt::format("{}\n{}", node, label); }

template <typename Map>
std::uint32_t look_up(const Map& map, const std::string& key) {
  const auto found = map.find(key);
  return found == map.end() ? kNone : found->second;
}

template <typename T>
void fill(T& mine, const T& theirs) {
  if (mine == T{}) mine = theirs;
}

// "gpu07" of "gpu07 mlx5_2", and of "gpu07:mlx5_2" or "gpu07_HCA-3".
std::string_view host_in(std::string_view description) {
  const std::string_view word = before(description, " ");
  const std::size_t device = std::min(word.find("mlx"), word.find("HCA-"));
  const bool is_joined = word == description && device != std::string_view::npos && device > 1 &&
                         contains("-_:/.", word.substr(device - 1, 1));
  return is_joined ? word.substr(0, device - 1) : word;
}

LinkEnd end_of(const Topology& topology, PortId id) {
  const Node& node = topology.owner(id);
  const Port& port = topology.port(id);
  const std::string number = port.has_number() ? std::to_string(port.number) : port.label;
  if (node.kind != NodeKind::kAdapter) return {.switch_name = display_name(node), .port = number};
  if (node.host.empty()) return {.node = display_name(node), .port = number};
  return {.node = node.host, .port = port.number > 1 ? fmt::format("{}:{}", node.device, number) : node.device};
}

}  // namespace

PortId Topology::find_port(NodeId node, int number) const {
  if (node == kNone) return kNone;
  const std::vector<NumberedPort>& ports = nodes_[node].ports;
  const auto found = std::ranges::lower_bound(ports, number, {}, &NumberedPort::number);
  return found != ports.end() && found->number == number ? found->id : kNone;
}

NodeId Topology::find_node_like(const Node& other) const {
  if (other.guid != 0) return find_node(other.guid);
  if (other.kind != NodeKind::kSwitch) return look_up(by_name_, adapter_key(other.host, other.device));
  const NodeId same_chassis = other.chassis.empty() ? kNone : look_up(by_name_, chassis_key(other.chassis));
  if (same_chassis != kNone) return same_chassis;
  const NodeId same_name = look_up(by_name_, switch_key(other.description));
  return same_name != kNone && (other.chassis.empty() || nodes_[same_name].chassis.empty()) ? same_name : kNone;
}

PortId Topology::find_port_like(const Topology& other, PortId id) const {
  const NodeId node = find_node_like(other.owner(id));
  const Port& port = other.port(id);
  return port.has_number() ? find_port(node, port.number) : look_up(by_label_, label_key(node, port.label));
}

NodeId Topology::add_node(Guid guid) {
  if (const NodeId known = find_node(guid); known != kNone) return known;
  const auto id = static_cast<NodeId>(nodes_.size());
  nodes_.emplace_back().guid = guid;
  by_guid_.insert(guid, id);
  return id;
}

NodeId Topology::add_named(std::string key) {
  const auto [entry, is_new] = by_name_.try_emplace(std::move(key), static_cast<NodeId>(nodes_.size()));
  if (is_new) nodes_.emplace_back();
  return entry->second;
}

NodeId Topology::add_switch(std::string_view name, std::string_view chassis) {
  const Node wanted{.kind = NodeKind::kSwitch,
                    .description = std::string(name.empty() ? chassis : name),
                    .chassis = std::string(chassis)};
  NodeId id = find_node_like(wanted);
  if (id == kNone) {
    id = static_cast<NodeId>(nodes_.size());
    nodes_.push_back(wanted);
    by_name_.try_emplace(switch_key(wanted.description), id);
  }
  if (!chassis.empty()) {
    nodes_[id].chassis = chassis;
    by_name_.try_emplace(chassis_key(chassis), id);
  }
  return id;
}

NodeId Topology::add_adapter(std::string_view host, std::string_view device) {
  const NodeId id = add_named(adapter_key(host, device));
  Node& node = nodes_[id];
  node.host = host;
  node.device = device;
  if (node.description.empty()) node.description = trim(fmt::format("{} {}", host, device));
  return id;
}

NodeId Topology::add_node_like(const Node& other) {
  if (other.guid != 0) return add_node(other.guid);
  return other.kind == NodeKind::kSwitch ? add_switch(other.description, other.chassis)
                                         : add_adapter(other.host, other.device);
}

PortId Topology::add_port(NodeId node, int number) {
  std::vector<NumberedPort>& ports = nodes_[node].ports;
  const auto at = std::ranges::lower_bound(ports, number, {}, &NumberedPort::number);
  if (at != ports.end() && at->number == number) return at->id;
  const auto id = static_cast<PortId>(ports_.size());
  ports.insert(at, {number, id});
  ports_.push_back({.node = node, .number = number});
  return id;
}

PortId Topology::add_port(NodeId node, std::string_view name) {
  const int number = to_int(name).value_or(-1);
  if (number >= 0 && number <= kMaxPortNumber) return add_port(node, number);
  const auto [entry, is_new] = by_label_.try_emplace(label_key(node, name), kNone);
  if (is_new) {
    const std::vector<NumberedPort>& ports = nodes_[node].ports;
    entry->second = add_port(node, std::max(ports.empty() ? 0 : ports.back().number, kMaxPortNumber) + 1);
    ports_[entry->second].label = name;
  }
  return entry->second;
}

void Topology::set_port_guid(PortId id, Guid guid) {
  if (guid == 0) return;
  ports_[id].guid = guid;
  if (guid != owner(id).guid) by_guid_.insert(guid, ports_[id].node);
}

void Topology::describe(NodeId id, NodeKind kind, std::string_view description) {
  Node& node = nodes_[id];
  if (node.kind == NodeKind::kAdapter) node.kind = kind;
  if (!node.description.empty()) return;
  node.description = description = trim(description);
  if (node.kind != NodeKind::kAdapter) return;
  if (contains(description, "Aggregation Node")) {
    node.kind = NodeKind::kService;
  } else if (!is_factory_description(description)) {
    const std::string_view host = host_in(description);
    if (host_key(host) != "localhost" && host != "(none)") node.host = host;
    node.device = trim(description.substr(std::min(host.size() + 1, description.size())));
  }
}

void Topology::set_label(PortId id, std::string_view label) {
  if (label.empty() || label == "N/A") return;
  Port& port = ports_[id];
  port.label = label;
  if (!port.pci) port.pci = pci_in_label(label);
}

void Topology::name_host(std::string_view host) {
  for (NodeId id = 0; id < nodes_.size(); ++id) {
    Node& node = nodes_[id];
    if (node.kind != NodeKind::kAdapter || node.guid != 0 || !node.host.empty()) continue;
    node.host = host;
    node.description = display_name(node);
    by_name_.try_emplace(adapter_key(host, node.device), id);
  }
}

bool Topology::connect(PortId a, PortId b, const Origin& origin) {
  if (ports_[a].peer == b) return true;
  if (a == b || ports_[a].peer != kNone || ports_[b].peer != kNone) return false;
  ports_[a].peer = b;
  ports_[b].peer = a;
  ports_[a].origin = ports_[b].origin = origin;
  return true;
}

void Topology::disconnect(PortId id) {
  if (ports_[id].peer != kNone) ports_[std::exchange(ports_[id].peer, kNone)].peer = kNone;
}

std::size_t Topology::merge(const Topology& other) {
  std::vector<NodeId> node_ids;
  for (const Node& theirs : other.nodes_) {
    Node& mine = nodes_[node_ids.emplace_back(add_node_like(theirs))];
    if (mine.description.empty()) {
      mine.description = theirs.description;
      mine.host = theirs.host;
      mine.device = theirs.device;
    }
    fill(mine.kind, theirs.kind);
    fill(mine.system_guid, theirs.system_guid);
    fill(mine.port_count, theirs.port_count);
    fill(mine.device_id, theirs.device_id);
    fill(mine.socket_direct, theirs.socket_direct);
  }
  std::vector<PortId> port_ids;
  for (const Port& theirs : other.ports_) {
    const NodeId node = node_ids[theirs.node];
    const PortId id = theirs.has_number() ? add_port(node, theirs.number) : add_port(node, theirs.label);
    port_ids.push_back(id);
    Port& mine = ports_[id];
    if (mine.guid == 0) set_port_guid(id, theirs.guid);
    if (!mine.rate.known()) mine.rate = theirs.rate;
    if (!mine.supported.best().known()) mine.supported = theirs.supported;
    fill(mine.lid, theirs.lid);
    fill(mine.inactive, theirs.inactive);
    fill(mine.pci, theirs.pci);
    fill(mine.label, theirs.label);
  }
  std::size_t contradictions = 0;
  for (PortId id = 0; id < other.ports_.size(); ++id) {
    const Port& theirs = other.ports_[id];
    if (theirs.peer == kNone || theirs.peer < id || ports_[port_ids[id]].peer == port_ids[theirs.peer]) continue;
    const Quote line = other.quote(theirs.origin);
    if (!connect(port_ids[id], port_ids[theirs.peer], remember(line.file, line.line, line.text))) ++contradictions;
  }
  return contradictions;
}

Origin Topology::remember(std::string_view file, std::int64_t line, std::string_view text) {
  text = trim(text).substr(0, kMostQuotedBytes);
  if (files_.empty() || files_.back() != file) files_.emplace_back(file);
  if (text_blocks_.empty() || text_blocks_.back().size() + text.size() > kTextBlockBytes) {
    // The first block grows as needed, since a fabric may come as thousands of small files.
    const std::size_t capacity = text_blocks_.empty() ? 0 : kTextBlockBytes;
    text_blocks_.emplace_back().reserve(capacity);
  }
  std::string& block = text_blocks_.back();
  const Origin origin{static_cast<std::uint32_t>(files_.size() - 1), static_cast<std::uint32_t>(line),
                      static_cast<std::uint32_t>(text_blocks_.size() - 1), static_cast<std::uint16_t>(block.size()),
                      static_cast<std::uint16_t>(text.size())};
  block += text;
  return origin;
}

Quote Topology::quote(const Origin& origin) const {
  if (origin.file == kNone) return {};
  return {.file = files_[origin.file],
          .line = origin.line,
          .text = without_secrets(text_blocks_[origin.block].substr(origin.offset, origin.length))};
}

std::vector<HostLink> host_links(const Topology& topology) {
  std::vector<HostLink> links;
  for (const Node& node : topology.nodes()) {
    if (node.kind != NodeKind::kAdapter) continue;
    for (const NumberedPort& port : node.ports) {
      const PortId peer = topology.port(port.id).peer;
      if (peer == kNone || topology.owner(peer).kind != NodeKind::kSwitch) continue;
      links.push_back({port.id, peer, topology.port(peer).node});
    }
  }
  return links;
}

std::vector<int> switch_tiers(const Topology& topology) {
  constexpr int kMostUplinksPerAdapter = 4;
  std::vector<int> tiers(topology.nodes().size(), -1);
  std::vector<std::vector<NodeId>> neighbours(tiers.size());
  std::vector<NodeId> queue;
  for (NodeId id = 0; id < tiers.size(); ++id) {
    if (topology.node(id).kind != NodeKind::kSwitch) continue;
    std::size_t adapters = 0;
    for (const NumberedPort& port : topology.node(id).ports) {
      const PortId peer = topology.port(port.id).peer;
      if (peer == kNone) continue;
      if (topology.owner(peer).kind == NodeKind::kAdapter) ++adapters;
      if (topology.owner(peer).kind == NodeKind::kSwitch) neighbours[id].push_back(topology.port(peer).node);
    }
    if (adapters == 0 || adapters * kMostUplinksPerAdapter < neighbours[id].size()) continue;
    tiers[id] = 0;
    queue.push_back(id);
  }
  for (std::size_t next = 0; next < queue.size(); ++next) {
    for (const NodeId neighbour : neighbours[queue[next]]) {
      if (tiers[neighbour] >= 0) continue;
      tiers[neighbour] = tiers[queue[next]] + 1;
      queue.push_back(neighbour);
    }
  }
  return tiers;
}

std::string display_name(const Node& node) {
  if (node.kind == NodeKind::kAdapter && !node.host.empty()) return std::string(trim(node.host + " " + node.device));
  const bool nameless = node.kind == NodeKind::kAdapter || is_factory_description(node.description);
  return nameless && node.guid != 0 ? format_guid(node.guid) : switch_name_in(node.description);
}

std::string printed_label(const Topology& topology, NodeId id, int number) {
  const PortId port = topology.find_port(id, number);
  if (port != kNone && !topology.port(port).label.empty()) {
    return topology.port(port).label == std::to_string(number) ? "" : topology.port(port).label;
  }
  // An unsplit Quantum-2 has two ports in each cage, and its front panel numbers the cages.
  const Node& node = topology.node(id);
  const bool twin_cages = node.device_id == kQuantum2 && node.port_count / 2 == kQuantum2Ports / 2;
  if (!twin_cages || number < 1 || number > kQuantum2Ports) return {};
  return fmt::format("1/{}/{}", (number + 1) / 2, 2 - number % 2);
}

Place place_of_link(const Topology& topology, PortId id) {
  PortId peer = topology.port(id).peer;
  if (peer != kNone && topology.owner(peer).kind == NodeKind::kAdapter) std::swap(id, peer);
  const std::string& host = topology.owner(id).host;
  Place place{.kind = PlaceKind::kLink, .node = host, .host = host, .ends = {end_of(topology, id)}};
  if (peer != kNone) place.ends.push_back(end_of(topology, peer));
  return place;
}

}  // namespace faultline::fabric
