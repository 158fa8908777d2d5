#include "read/fabric/facts.h"

#include <algorithm>
#include <map>

#include "base/strings.h"

namespace faultline::fabric {
namespace {

constexpr std::uint64_t kLargestCount = 1'000'000'000'000'000'000;  // that a digest holds

// Followed by the adapter's name; the value is its GUID and its PCI address.
constexpr std::string_view kAdapterKey = "adapter.";

std::string text_of(Guid guid) { return guid == 0 ? "" : format_guid(guid); }
std::string text_of(Rate rate) { return rate.known() ? format_rate(rate) : ""; }

FabricPort fact_of(const Node& node) {
  return {std::string(name_of(node.kind)),
          text_of(node.guid),
          node.description,
          node.host,
          node.device,
          node.chassis,
          node.device_id,
          node.port_count};
}

FabricPort fact_of(const Topology& topology, PortId id) {
  const Port& port = topology.port(id);
  FabricPort fact = fact_of(topology.owner(id));
  fact.port = port.has_number() ? std::to_string(port.number) : port.label;
  if (port.guid != topology.owner(id).guid) fact.port_guid = text_of(port.guid);
  fact.label = port.label;
  const PortId management = topology.find_port(port.node, 0);  // which holds a switch's LID
  fact.lid = management != kNone ? topology.port(management).lid : port.lid;
  if (port.pci) fact.pci = format_pci(*port.pci);
  fact.best_rate = text_of(port.supported.best());
  return fact;
}

PortReading fact_of(const Dump& dump, const Reading& reading) {
  // A list of cables describes its nodes in its links.
  const NodeId node = dump.format >= Format::kPm ? dump.topology.find_node(reading.guid) : kNone;
  PortReading fact{.quote = dump.topology.quote(reading.origin),
                   .port = node == kNone ? FabricPort{} : fact_of(dump.topology.node(node)),
                   .is_growth = reading.is_growth,
                   .raw_ber = reading.rates.raw,
                   .effective_ber = reading.rates.effective,
                   .symbol_ber = reading.rates.symbol,
                   .remark = reading.remark};
  fact.quote.file = dump.file;
  fact.port.guid = text_of(reading.guid);
  fact.port.lid = reading.lid;
  fact.port.port = std::to_string(reading.port);
  for (std::size_t i = 0; i < kCounterCount; ++i) {
    const auto counter = static_cast<Counter>(i);
    if (!reading.counters.has(counter) || (reading.is_growth && reading.counters[counter] == 0)) continue;
    fact.counters.push_back({std::string(name_of(counter)),
                             static_cast<std::int64_t>(std::min(reading.counters[counter], kLargestCount)),
                             reading.counters.is_full(counter)});
  }
  return fact;
}

NodeId add_node(Topology& topology, const FabricPort& fact) {
  const NodeKind kind = from_name<NodeKind>(fact.kind).value_or(NodeKind::kAdapter);
  const std::optional<Guid> guid = parse_guid(fact.guid);
  const NodeId id = guid                        ? topology.add_node(*guid)
                    : kind == NodeKind::kSwitch ? topology.add_switch(fact.description, fact.chassis)
                                                : topology.add_adapter(fact.host, fact.device);
  Node& node = topology.node(id);
  node.kind = kind;
  node.description = fact.description;
  node.host = fact.host;
  node.device = fact.device;
  node.device_id = fact.chip;
  node.port_count = std::clamp(fact.port_count, 0, kMaxPortNumber);
  return id;
}

PortId add_port(Topology& topology, const FabricPort& fact, const Link& link) {
  const PortId id = topology.add_port(add_node(topology, fact), fact.port);
  topology.set_port_guid(id, parse_guid(fact.port_guid).value_or(0));
  topology.set_label(id, fact.label);
  Port& port = topology.port(id);
  port.lid = fact.lid;
  port.pci = parse_pci(fact.pci);
  port.rate = parse_rate(link.rate);
  port.inactive = link.inactive;
  // Both ends support what the link runs at, and are taken to support all that lies below their best.
  const Rate best = parse_rate(fact.best_rate);
  for (const std::uint8_t lanes : {1, 2, 4, 8, 12}) {
    for (auto speed = static_cast<int>(best.speed); speed > 0 && lanes <= best.lanes; --speed) {
      port.supported.add({lanes, static_cast<Speed>(speed)});
    }
  }
  return id;
}

void add_reading(Dump& dump, const PortReading& fact) {
  Reading reading{.guid = parse_guid(fact.port.guid).value_or(0),
                  .lid = fact.port.lid,
                  .port = std::clamp(to_int(fact.port.port).value_or(0), 0, kMaxPortNumber),
                  .is_growth = fact.is_growth,
                  .rates = {fact.raw_ber, fact.effective_ber, fact.symbol_ber},
                  .remark = fact.remark};
  if (fact.quote.line > 0) reading.origin = dump.topology.remember(dump.file, fact.quote.line, fact.quote.text);
  if (reading.guid != 0 && !fact.port.kind.empty()) add_node(dump.topology, fact.port);
  for (const PortCounter& count : fact.counters) {
    const std::optional<Counter> counter = from_name<Counter>(count.name);
    if (counter && count.value >= 0)
      reading.counters.set(*counter, static_cast<std::uint64_t>(count.value), count.full);
  }
  dump.readings.push_back(std::move(reading));
}

bool looks_logged(std::string_view line) {
  constexpr std::array<std::string_view, 7> kMarks = {"[INFO]",  "[ERROR]",   "[WARNING]", " INFO ",
                                                      " ERROR ", "Traceback", "[rank"};
  const bool runs_other_query = contains(line, "hccn_tool ") && !contains(line, "-lldp");
  return runs_other_query || std::ranges::any_of(kMarks, [&](std::string_view mark) { return contains(line, mark); });
}

bool is_stamped(std::string_view line) {
  consume(line, "[");
  return consume_time(line).has_value();
}

}  // namespace

bool is_dump_and_no_log(const Document& document) {
  if (document.head.starts_with(kAdapterListMark)) return true;
  std::size_t stamped = 0;  // one may be a `date` before the command
  for (std::string_view rest = document.head; !rest.empty(); rest = after(rest, "\n")) {
    const std::string_view line = before(rest, "\n");
    if (looks_logged(line) || (is_stamped(line) && ++stamped > 1)) return false;
  }
  const std::optional<Format> format = recognise(document);
  return format && format != Format::kAddresses;
}

Result<void> read_facts(Document& document, Digest& digest) {
  const Result<Dump> dump = read_dump(document, recognise(document).value_or(Format::kDbCsv));
  if (!dump) return fail(dump.error());
  if (dump->format == Format::kAddresses) {
    for (const AdapterRecord& adapter : dump->adapters) {
      const std::string value =
          fmt::format("{} {}", text_of(adapter.guid), adapter.pci ? format_pci(*adapter.pci) : "");
      digest.attributes.push_back({{.host = adapter.host},
                                   {.file = dump->file, .text = fmt::format("{} {}", adapter.device, value)},
                                   std::string(kAdapterKey) + adapter.device,
                                   value});
    }
    return {};
  }
  digest.fabric_dumps.push_back({{},
                                 {.file = dump->file, .time = dump->taken},
                                 std::string(name_of(dump->format)),
                                 dump->from_ibdiagnet,
                                 dump->cut_off,
                                 dump->lost_cables,
                                 dump->damaged_lines,
                                 dump->first_damaged_line,
                                 dump->ports_checked});
  const Topology& topology = dump->topology;
  for (PortId id = 0; id < topology.ports().size(); ++id) {
    const Port& port = topology.port(id);
    if (port.peer == kNone || port.peer < id) continue;
    const Port& far = topology.port(port.peer);
    digest.links.push_back({{},
                            topology.quote(port.origin),
                            fact_of(topology, id),
                            fact_of(topology, port.peer),
                            text_of(port.rate.known() ? port.rate : far.rate),
                            port.inactive || far.inactive});
  }
  for (const Reading& reading : dump->readings) digest.port_readings.push_back(fact_of(*dump, reading));
  return {};
}

std::vector<NodeDump> dumps_in(const Digest& digest) {
  std::vector<NodeDump> dumps;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> index_of_file;
  for (const FabricDump& fact : digest.fabric_dumps) {
    const std::optional<Format> format = from_name<Format>(fact.format);
    if (!format || !index_of_file.try_emplace({fact.quote.node, fact.quote.file}, dumps.size()).second) continue;
    dumps.push_back({fact.quote.node.str(),
                     {.file = fact.quote.file.str(),
                      .format = *format,
                      .taken = fact.quote.time,
                      .from_ibdiagnet = fact.from_ibdiagnet,
                      .cut_off = fact.cut_off,
                      .lost_cables = fact.lost_cables,
                      .damaged_lines = fact.damaged_lines,
                      .first_damaged_line = fact.first_damaged_line,
                      .ports_checked = fact.ports_checked}});
  }
  const auto dump_of = [&](const Quote& quote) {
    const auto found = index_of_file.find({quote.node, quote.file});
    return found == index_of_file.end() ? nullptr : &dumps[found->second].dump;
  };
  for (const Link& link : digest.links) {
    Dump* dump = dump_of(link.quote);
    if (dump == nullptr) continue;
    const PortId near = add_port(dump->topology, link.near, link);
    const PortId far = add_port(dump->topology, link.far, link);
    dump->topology.connect(near, far, dump->topology.remember(dump->file, link.quote.line, link.quote.text));
  }
  for (const PortReading& reading : digest.port_readings) {
    if (Dump* dump = dump_of(reading.quote)) add_reading(*dump, reading);
  }
  return dumps;
}

std::vector<Dump> adapter_lists_in(const Digest& digest) {
  std::vector<Dump> dumps;
  for (const Attribute& fact : digest.attributes) {
    if (!fact.key.starts_with(kAdapterKey)) continue;
    if (dumps.empty() || dumps.back().file != fact.quote.file) {
      dumps.push_back({.file = fact.quote.file.str(), .format = Format::kAddresses});
    }
    dumps.back().adapters.push_back({.host = fact.who.host,
                                     .device = fact.key.substr(kAdapterKey.size()),
                                     .guid = parse_guid(before(fact.value, " ")).value_or(0),
                                     .pci = parse_pci(after(fact.value, " "))});
  }
  return dumps;
}

}  // namespace faultline::fabric
