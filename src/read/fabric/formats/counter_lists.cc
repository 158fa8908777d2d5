// Port counters as text: ibdiagnet2.pm, perfquery and ibqueryerrors.
#include <algorithm>

#include "base/strings.h"
#include "read/fabric/formats/reader.h"

namespace faultline::fabric {
namespace {

constexpr int kAllPorts = 255;
constexpr std::uint64_t kLowestSwitchChip = 0xb000;  // adapters' device ids lie below those of switches

// Of the lines of a block, the one kept as evidence is the first that shows an error.
void record(Reader& reader, Reading& reading, std::optional<CounterName> name, std::string_view value) {
  const std::optional<std::uint64_t> number = parse_unsigned(trim(value));
  if (!name || !number) return;
  const auto has_errors = [&] {
    for (Counter counter = Counter::kSymbolErrors; counter <= Counter::kLinkDowns;) {
      if (reading.counters[counter] > 0) return true;
      counter = static_cast<Counter>(static_cast<int>(counter) + 1);
    }
    return false;
  };
  const bool had_errors = has_errors();
  reading.counters.record(*name, *number);
  if (!had_errors && has_errors()) reading.origin = reader.origin();
}

// From "gpu07/mlx5_2/P1" or "leaf-1/U1/P1/1/1", for a .pm file that comes without a list of links.
void describe_by_port_name(Topology& topology, NodeId id, NodeKind kind, std::string_view name) {
  const std::string_view system = before(name, "/");
  std::string_view device = before(after(name, "/"), "/");
  if (device.starts_with('N') && to_hex(device.substr(1))) {
    topology.describe(id, kind, "");
  } else if (kind == NodeKind::kSwitch) {
    topology.describe(id, kind, system);
  } else {
    const bool is_numbered = consume(device, "U");
    topology.describe(id, kind, fmt::format("{} {}{}", system, is_numbered ? "HCA-" : "", device));
  }
}

// GUID 0xa000000000000001 port 2: [SymbolErrorCounter == 1234] [PortXmitPkts == 12 (12.000)]
bool read_error_row(Reader& reader, NodeKind kind, std::string_view description) {
  const std::string_view line = reader.line();
  const std::string_view port = before(word_after(line, " port "), ":");
  if (port == "ALL") return true;
  const std::optional<Guid> guid = parse_guid(word_after(line, "GUID"));
  const std::optional<int> number = parse_port_number(port);
  if (!guid || !number || !line.ends_with(']')) return false;
  reader.topology.describe(reader.topology.add_node(*guid), kind, description);
  Reading reading{.guid = *guid, .port = *number, .counters = Counters::without_errors(), .origin = reader.origin()};
  for (const std::string_view item : split(after(line, "["), '[')) {
    const std::optional<CounterName> name = counter_named(before(item, "=="));
    const std::optional<std::uint64_t> value = parse_unsigned(before(word_after(item, "=="), "]"));
    if (name && value) reading.counters.record(*name, *value);
  }
  reader.dump.readings.push_back(std::move(reading));
  return true;
}

}  // namespace

void read_pm(Reader& reader) {
  std::vector<Reading>& readings = reader.dump.readings;
  bool in_block = false;
  while (reader.next()) {
    const std::string_view line = reader.line();
    if (line.starts_with("Port=")) {
      const std::optional<Guid> guid = parse_guid(word_after(line, "GUID="));
      const std::optional<int> number = parse_port_number(word_after(line, "Port="));
      in_block = guid && number && contains(line, "Port Name=");
      if (!in_block) {
        reader.reject();
        continue;
      }
      const bool is_switch = parse_unsigned(word_after(line, "Device=")).value_or(0) >= kLowestSwitchChip;
      describe_by_port_name(reader.topology, reader.topology.add_node(*guid),
                            is_switch ? NodeKind::kSwitch : NodeKind::kAdapter, after(line, "Port Name="));
      readings.push_back({.guid = *guid, .port = *number, .origin = reader.origin()});
    } else if (in_block && contains(line, "=")) {
      record(reader, readings.back(), counter_named(before(line, "=")), after(line, "="));
    }
  }
}

void read_perfquery(Reader& reader) {
  std::vector<Reading>& readings = reader.dump.readings;
  bool in_block = false;
  bool is_extended = false;
  bool awaits_packets = false;  // every block of the two main kinds has that counter, near its end
  while (reader.next()) {
    const std::string_view line = reader.line();
    if (line.starts_with("# Port")) {
      const int lid = parse_lid(word_after(line, "Lid "));
      const std::optional<int> number = parse_port_number(word_after(line, " port "));
      in_block = lid != 0 && number && number != kAllPorts;
      is_extended = contains(line, "extended");
      awaits_packets = is_extended || line.starts_with("# Port counters");
      if (in_block) readings.push_back({.lid = lid, .port = *number, .origin = reader.origin()});
      if (!in_block && number != kAllPorts) reader.reject();
    } else if (contains(line, ":.")) {
      const std::string_view value = line.substr(line.rfind('.') + 1);
      if (line.starts_with("PortRcvPkts")) awaits_packets = false;
      std::optional<CounterName> name = counter_named(before(line, ":"));
      if (name && is_extended) name->bits = 64;
      if (in_block) record(reader, readings.back(), name, value);
      if (value.empty()) reader.reject();
    }
  }
  if (awaits_packets) reader.mark_cut_off();
}

void read_ibqueryerrors(Reader& reader) {
  NodeKind kind = NodeKind::kAdapter;
  std::string description;
  bool has_summary = false;
  while (reader.next()) {
    std::string_view line = reader.line();
    if (consume(line, "Errors for ")) {
      kind = line.starts_with("0x") ? NodeKind::kSwitch : NodeKind::kAdapter;
      description = quoted_in(line);
    } else if (line.starts_with("GUID ")) {
      if (!read_error_row(reader, kind, description)) reader.reject();
    } else if (consume(line, "##") && contains(line, "ports checked")) {
      has_summary = true;
      line = trim(line);
      reader.dump.ports_checked = consume_number(line).value_or(0);
    }
  }
  if (!has_summary) reader.mark_cut_off();
}

}  // namespace faultline::fabric
