// ibdiagnet's lists of links for people: net_dump, net_dump_ext and lst.
#include <algorithm>
#include <unordered_map>

#include "base/strings.h"
#include "read/fabric/formats/reader.h"

namespace faultline::fabric {
namespace {

// Cells between colons, found by the names in a header line. The last cell is a description, which may hold colons.
class ColonTable {
 public:
  void set_header(std::string_view line) {
    names_.clear();
    for (const std::string_view name : split(line, ':')) names_.emplace_back(trim(name));
  }
  // False if the row has too few cells.
  bool set_row(std::string_view line) {
    cells_ = split(before(line, "\""), ':');
    return !names_.empty() && cells_.size() >= names_.size();
  }
  std::string_view operator[](std::string_view name) const {
    const auto index = static_cast<std::size_t>(std::ranges::find(names_, name) - names_.begin());
    return index < names_.size() && index < cells_.size() ? trim(cells_[index]) : std::string_view{};
  }

 private:
  std::vector<std::string> names_;
  std::vector<std::string_view> cells_;
};

// A link whose far end is named by a label, which can be looked up only when all rows have been read.
struct OpenLink {
  PortId port = kNone;
  Guid peer_guid = 0;
  int peer_lid = 0;
  std::string peer_label;
  std::string peer_description;
  Origin origin;
};

PortId port_labelled(const Topology& topology, NodeId node, std::string_view label) {
  for (const NumberedPort& port : topology.node(node).ports) {
    if (topology.port(port.id).label == label) return port.id;
  }
  return topology.find_port(node, parse_port_number(label).value_or(-1));
}

// An adapter's label does not hold its port number.
PortId add_adapter_port(Topology& topology, NodeId node, std::string_view label) {
  const auto next = static_cast<int>(std::min<std::size_t>(topology.node(node).ports.size() + 1, kMaxPortNumber));
  const PortId id = topology.add_port(node, parse_port_number(label).value_or(next));
  topology.set_label(id, label);
  return id;
}

void set_state(Port& port, const ColonTable& row) {
  port.rate = parse_rate(row["LWA"], row["LSA"]);
  port.inactive = row["Sta"] == "INI" || row["Sta"] == "ARM";
}

void close_net_dump_link(Reader& reader, const OpenLink& link) {
  Topology& topology = reader.topology;
  const NodeId peer = topology.add_node(link.peer_guid);
  topology.describe(peer, kind_suggested_by(link.peer_description), link.peer_description);
  const bool is_switch = topology.node(peer).kind == NodeKind::kSwitch;
  const PortId far =
      is_switch ? port_labelled(topology, peer, link.peer_label) : add_adapter_port(topology, peer, link.peer_label);
  if (far == kNone) {
    reader.mark_cut_off();
    return;
  }
  if (!is_switch) {
    topology.port(far).lid = link.peer_lid;
    topology.port(far).rate = topology.port(link.port).rate;
  }
  if (!topology.connect(link.port, far, link.origin)) note_damage(reader.dump, link.origin.line);
}

// { CA Ports:01 SystemGUID:<g> NodeGUID:<g> PortGUID:<g> VenID:2c9 DevID:1021 Rev:0 {<description>} LID:00b5 PN:01 }
PortId read_lst_end(Topology& topology, std::string_view text) {
  const std::size_t open = text.find('{', 1);
  const std::size_t close = text.rfind("} LID:");
  if (open == std::string_view::npos || close == std::string_view::npos || close < open) return kNone;
  const auto field = [](std::string_view part, std::string_view name) {
    return to_hex(word_after(part, name)).value_or(0);
  };
  const std::string_view tail = text.substr(close);
  const Guid guid = field(text, "NodeGUID:");
  if (guid == 0 || field(tail, "PN:") > kMaxPortNumber || field(text, "Ports:") > kMaxPortNumber) return kNone;
  const NodeKind kind = text.starts_with("{ SW")   ? NodeKind::kSwitch
                        : text.starts_with("{ CA") ? NodeKind::kAdapter
                                                   : NodeKind::kService;
  const NodeId id = topology.add_node(guid);
  topology.describe(id, kind, text.substr(open + 1, close - open - 1));
  Node& node = topology.node(id);
  node.port_count = static_cast<int>(field(text, "Ports:"));
  node.system_guid = field(text, "SystemGUID:");
  node.device_id = static_cast<int>(to_hex(word_after(text, "DevID:").substr(0, 4)).value_or(0));
  const PortId port = topology.add_port(id, static_cast<int>(field(tail, "PN:")));
  topology.set_port_guid(port, field(text, "PortGUID:"));
  topology.port(port).lid = static_cast<int>(field(tail, "LID:") & 0xffff);
  return port;
}

}  // namespace

void read_net_dump(Reader& reader) {
  Topology& topology = reader.topology;
  ColonTable row;
  NodeId node = kNone;
  std::vector<OpenLink> links;
  while (reader.next()) {
    const std::string_view line = reader.line();
    if (line.starts_with('#')) {
      if (contains(line, "Neighbor Guid")) row.set_header(line);
    } else if (line.starts_with('"')) {
      const std::string_view tail = line.substr(line.rfind('"'));
      const std::optional<Guid> guid = parse_guid(before(after(tail, "0x"), ","));
      node = guid && contains(tail, "LID") ? topology.add_node(*guid) : kNone;
      if (node == kNone) {
        reader.reject();
        continue;
      }
      topology.describe(node, NodeKind::kSwitch, quoted_in(line));
      topology.port(topology.add_port(node, 0)).lid = parse_lid(word_after(tail, "LID"));
    } else if (!line.empty() && is_digit(line[0]) && node != kNone) {
      const std::optional<int> number = row.set_row(line) ? parse_port_number(row["IB#"]) : std::nullopt;
      const std::optional<Guid> peer = parse_guid(row["Neighbor Guid"]);
      if (!number || (peer && !line.ends_with('"'))) {
        reader.reject();
        continue;
      }
      const PortId port = topology.add_port(node, *number);
      topology.set_label(port, row["#"]);
      topology.node(node).port_count = std::max(topology.node(node).port_count, *number);
      if (!peer) continue;
      set_state(topology.port(port), row);
      links.push_back(
          {port, *peer, parse_lid(row["NLID"]), std::string(row["N#"]), std::string(quoted_in(line)), reader.origin()});
    }
  }
  for (const OpenLink& link : links) close_net_dump_link(reader, link);
}

void read_net_dump_ext(Reader& reader) {
  Topology& topology = reader.topology;
  ColonTable row;
  std::vector<OpenLink> links;
  std::unordered_map<int, PortId> port_of_lid;
  while (reader.next()) {
    const std::string_view line = reader.line();
    const std::string_view type = trim(before(line, ":"));
    if (type == "Ty") row.set_header(line);
    if (type != "CA" && type != "SW" && type != "RT" && type != "RTR") continue;
    const bool whole = row.set_row(line) && line.ends_with('"');
    const std::optional<int> number = parse_port_number(row["#IB"]);
    const std::optional<Guid> guid = parse_guid(row["GUID"]);
    if (!whole || !number || !guid) {
      reader.reject();
      continue;
    }
    const NodeId node = topology.add_node(*guid);
    const NodeKind kind = type == "SW" ? NodeKind::kSwitch : type == "CA" ? NodeKind::kAdapter : NodeKind::kService;
    topology.describe(node, kind, quoted_in(line));
    const PortId port = topology.add_port(node, *number);
    topology.set_label(port, row["#"]);
    set_state(topology.port(port), row);
    topology.port(port).lid = parse_lid(trim(before(row["LID"], "(")));
    port_of_lid.emplace(topology.port(port).lid, port);

    const Origin origin = reader.origin();
    const auto rate = [&](std::string_view name) { return to_double(row[name]).value_or(0); };
    const ErrorRates rates{rate("Raw BER"), rate("Effective BER"), rate("Symbol BER")};
    if (rates != ErrorRates{}) {
      reader.dump.readings.push_back({.guid = *guid, .port = *number, .rates = rates, .origin = origin});
    }
    const std::string_view peer = row["Conn LID (#)"];
    const int peer_lid = parse_lid(trim(before(peer, "(")));
    if (peer_lid != 0) links.push_back({port, 0, peer_lid, std::string(before(after(peer, "("), ")")), {}, origin});
  }
  for (const OpenLink& link : links) {
    const auto found = port_of_lid.find(link.peer_lid);
    PortId far = found == port_of_lid.end() ? kNone : found->second;
    if (far != kNone && topology.owner(far).kind == NodeKind::kSwitch) {
      far = port_labelled(topology, topology.port(far).node, link.peer_label);
    }
    if (far == kNone) {
      reader.mark_cut_off();
    } else if (!topology.connect(link.port, far, link.origin)) {
      note_damage(reader.dump, link.origin.line);
    }
  }
}

void read_lst(Reader& reader) {
  while (reader.next()) {
    const std::string_view line = reader.line();
    if (!line.starts_with('{')) continue;
    const std::size_t middle = line.find(" } { ");
    const Rate rate = parse_rate(word_after(line, "} PHY="), word_after(line, " SPD="));
    if (middle == std::string_view::npos || (reader.is_unfinished() && !rate.known())) {
      reader.reject();
      continue;
    }
    const PortId a = read_lst_end(reader.topology, line.substr(0, middle));
    const PortId b = read_lst_end(reader.topology, line.substr(middle + 3));
    if (a == kNone || b == kNone) {
      reader.reject();
      continue;
    }
    const std::string_view state = word_after(line, " LOG=");
    for (const PortId id : {a, b}) {
      reader.topology.port(id).rate = rate;
      reader.topology.port(id).inactive = state == "INI" || state == "ARM";
    }
    reader.connect(a, b);
  }
}

}  // namespace faultline::fabric
