// Tables that people keep: of cables, and of adapters' addresses.
#include <algorithm>
#include <functional>
#include <unordered_map>

#include "base/strings.h"
#include "read/bytes/table.h"
#include "read/fabric/formats/reader.h"

namespace faultline::fabric {
namespace {

using Column = std::optional<std::size_t>;

struct Columns {
  explicit Columns(const TableHeader& header)
      : host(header.find({"host", "hostname", "node", "node_name", "server", "主机", "主机名", "节点", "服务器"})),
        device(header.find({"hca", "adapter", "device", "nic", "interface", "host_port", "hca_name", "ibdev", "dev",
                            "slot", "网卡", "设备"})),
        guid(header.find({"hca_guid", "guid", "node_guid", "adapter_guid", "port_guid"})),
        pci(header.find({"pci_address", "pcie_address", "pci", "pcie", "bdf", "pci_bdf", "pcie_bdf", "pci_addr",
                         "bus_id", "pci_bus_id", "pci_slot_name", "address"})),
        leaf(header.find({"switch", "switch_name", "leaf", "leaf_name", "交换机"})),
        leaf_guid(header.find({"switch_guid", "leaf_guid"})),
        port(header.find({"switch_port", "leaf_port", "port", "交换机端口", "端口"})),
        rate(header.find({"rate", "speed"})) {}

  Column host, device, guid, pci, leaf, leaf_guid, port, rate;
};

bool is_cable_header(const TableHeader& header) {
  const Columns columns(header);
  return columns.host && columns.device && (columns.leaf || columns.leaf_guid) && columns.port &&
         !header.find({"time", "timestamp"});
}

bool is_adapter_header(const TableHeader& header) {
  const Columns columns(header);
  return columns.guid && columns.pci;
}

std::string_view cell(const Table& table, Column column) { return column ? table.cell(*column) : std::string_view{}; }

// A column of whole numbers with a gap in it comes out of pandas as "31.0".
std::string port_cell(const Table& table, Column column) {
  const std::string_view text = cell(table, column);
  const std::string_view whole = text.substr(0, text.find_first_of(".,"));
  const bool is_whole = to_int(whole) && text.find_first_not_of('0', whole.size() + 1) == std::string_view::npos;
  return std::string(is_whole ? whole : text);
}

Result<void> for_each_row(ByteSource& bytes, const Dump& dump, const IsHeader& is_header,
                          const std::function<void(const Table&, const Columns&)>& visit) {
  Result<Table> table = Table::open(bytes, dump.file, is_header);
  if (!table) return fail(table.error());
  const Columns columns(table->header());
  while (true) {
    const Result<bool> more = table->next();
    if (!more) return fail(more.error());
    if (!*more) return {};
    visit(*table, columns);
  }
}

struct CableRow {
  AdapterRecord near;
  std::string leaf;
  Guid leaf_guid = 0;
  std::string port;
  Rate rate;
  Origin origin;
};

NodeId add_far_switch(Topology& topology, const CableRow& cable) {
  if (cable.leaf_guid == 0) return topology.add_switch(cable.leaf);
  const NodeId id = topology.add_node(cable.leaf_guid);
  topology.describe(id, NodeKind::kSwitch, cable.leaf);
  return id;
}

PortId add_near_adapter(Topology& topology, const AdapterRecord& near) {
  const NodeId id = near.guid != 0 ? topology.add_node(near.guid) : topology.add_adapter(near.host, near.device);
  topology.describe(id, NodeKind::kAdapter, near.host + " " + near.device);
  const PortId port = topology.add_port(id, 1);
  topology.port(port).pci = near.pci;
  return port;
}

}  // namespace

bool is_adapter_table(std::string_view head) { return has_table_header(head, is_adapter_header); }

Result<void> read_adapter_table(ByteSource& bytes, Dump& dump) {
  return for_each_row(bytes, dump, is_adapter_header, [&](const Table& table, const Columns& columns) {
    const std::optional<Guid> guid = parse_guid(cell(table, columns.guid));
    const std::optional<PciAddress> pci = parse_pci(cell(table, columns.pci));
    if (!guid || (!pci && !cell(table, columns.pci).empty())) return note_damage(dump, table.line());
    dump.adapters.push_back(
        {std::string(cell(table, columns.host)), std::string(cell(table, columns.device)), *guid, pci});
  });
}

bool is_cable_table(std::string_view head) { return has_table_header(head, is_cable_header); }

Result<void> read_cable_table(ByteSource& bytes, Dump& dump) {
  Topology& topology = dump.topology;
  std::vector<CableRow> cables;
  Result<void> read = for_each_row(bytes, dump, is_cable_header, [&](const Table& table, const Columns& columns) {
    CableRow cable{{std::string(cell(table, columns.host)), port_cell(table, columns.device),
                    parse_guid(cell(table, columns.guid)).value_or(0), parse_pci(cell(table, columns.pci))},
                   std::string(cell(table, columns.leaf)),
                   parse_guid(cell(table, columns.leaf_guid)).value_or(0),
                   port_cell(table, columns.port),
                   parse_rate(cell(table, columns.rate)),
                   topology.remember(dump.file, table.line(), table.text())};
    const bool has_switch = !cable.leaf.empty() || cable.leaf_guid != 0;
    if (!has_switch && cable.port.empty()) return;  // an adapter without a cable
    // A sheet with merged cells names a host on its first row only.
    if (cable.near.host.empty() && !cables.empty()) cable.near.host = cables.back().near.host;
    if (!has_switch || cable.port.empty() || cable.near.host.empty() || cable.near.device.empty()) {
      return note_damage(dump, table.line());
    }
    cables.push_back(std::move(cable));
  });
  if (!read) return read;

  std::unordered_map<std::string_view, NodeId> switches;
  for (const CableRow& cable : cables) switches.emplace(cable.leaf, add_far_switch(topology, cable));
  for (const CableRow& cable : cables) {
    // An uplink has a switch in the place of the host.
    const auto near_switch = switches.find(cable.near.host);
    const PortId near = near_switch != switches.end() ? topology.add_port(near_switch->second, cable.near.device)
                                                      : add_near_adapter(topology, cable.near);
    const PortId far = topology.add_port(add_far_switch(topology, cable), cable.port);
    topology.port(near).rate = topology.port(far).rate = cable.rate;
    if (!topology.connect(near, far, cable.origin)) note_damage(dump, cable.origin.line);
  }
  return {};
}

}  // namespace faultline::fabric
