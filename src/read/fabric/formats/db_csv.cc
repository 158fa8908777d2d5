// ibdiagnet2.db_csv: named sections of CSV, in any order, whose columns differ between versions.
#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <utility>

#include "base/strings.h"
#include "read/fabric/formats/reader.h"

namespace faultline::fabric {
namespace {

constexpr std::size_t kAbsent = std::string_view::npos;
constexpr std::size_t kMostRemarkBytes = 200;

void split_cells(std::string_view line, std::size_t most, std::vector<std::string_view>& cells) {
  cells.clear();
  for (std::size_t start = 0; start <= line.size() && cells.size() < most;) {
    std::size_t end = start;
    if (end < line.size() && line[end] == '"') {
      // Quotes inside a text are not escaped, so only a quote before a comma ends it.
      end = std::min(line.find("\",", start + 1), line.size() - 1);
      cells.push_back(line.substr(start + 1, end > start ? end - start - 1 : 0));
      ++end;
    } else {
      while (end < line.size() && line[end] != ',') ++end;
      cells.push_back(line.substr(start, end - start));
    }
    start = end + 1;
  }
}

class DbCsv {
 public:
  explicit DbCsv(Reader& reader) : reader_(reader), topology_(reader.topology) {}

  void read() {
    std::string section;
    std::set<std::string, std::less<>> closed;
    bool awaits_header = false;
    bool awaits_index = false;
    while (reader_.next()) {
      std::string_view line = reader_.line();
      if (line.starts_with("# INDEX_TABLE")) awaits_index = true;
      if (line.empty() || line[0] == '#') continue;
      if (consume(line, "START_")) {
        section = before(line, ",");
        awaits_header = true;
        read_row_ = nullptr;
      } else if (consume(line, "END_") && before(line, ",") == section) {
        closed.insert(std::exchange(section, {}));
        read_row_ = nullptr;
      } else if (std::exchange(awaits_header, false)) {
        begin(section, line);
      } else if (read_row_ && !reader_.is_unfinished()) {
        split_cells(line, cells_needed_, cells_);
        if (!read_row_()) reader_.reject();
      }
    }
    mark_services();
    Dump& dump = reader_.dump;
    const bool has_cabling = closed.contains("NODES") && closed.contains("LINKS");
    dump.cut_off = !section.empty() || (awaits_index && !closed.contains("INDEX_TABLE")) || reader_.ended_early() ||
                   (closed.contains("NODES") && !has_cabling);
    dump.lost_cables = dump.cut_off && (!has_cabling || section == "PORT_HIERARCHY_INFO");
  }

 private:
  using RowReader = std::function<bool()>;  // false for a damaged row

  void begin(std::string_view section, std::string_view header) {
    names_.clear();
    for (const std::string_view name : split(header, ',')) names_.push_back(lower(trim(name)));
    cells_needed_ = 0;
    if (section == "RUN_INFO") read_row_ = run_info();
    if (section == "NODES") read_row_ = nodes();
    if (section == "PORTS") read_row_ = ports();
    if (section == "LINKS") read_row_ = links();
    if (section == "PORT_HIERARCHY_INFO") read_row_ = hierarchy();
    if (section == "EXTENDED_PORT_INFO") read_row_ = special_ports();
    if (section == "P_DB2") read_row_ = socket_direct();
    if (section == "PM_INFO" || section == "PM_DELTA") read_row_ = counters(section == "PM_DELTA");
    if (section == "PHY_DB16") read_row_ = error_rates();
    const bool is_complaint = section.starts_with("ERRORS_") || section.starts_with("WARNINGS_");
    if (is_complaint && (contains(section, "BER") || contains(section, "PCI_DEGRADATION"))) read_row_ = remarks();
  }

  std::size_t column(std::string_view name, std::string_view other_name = {}) {
    auto found = std::ranges::find(names_, name);
    if (found == names_.end() && !other_name.empty()) found = std::ranges::find(names_, other_name);
    if (found == names_.end()) return kAbsent;
    const auto index = static_cast<std::size_t>(found - names_.begin());
    cells_needed_ = std::max(cells_needed_, index + 1);
    return index;
  }

  [[nodiscard]] std::string_view cell(std::size_t index) const {
    return index < cells_.size() ? trim(cells_[index]) : std::string_view{};
  }
  [[nodiscard]] std::uint64_t number(std::size_t index) const { return parse_unsigned(cell(index)).value_or(0); }

  PortId port_in(std::size_t guid_column, std::size_t number_column) {
    const Guid guid = number(guid_column);
    const std::optional<int> port = parse_port_number(cell(number_column));
    return guid != 0 && port ? topology_.add_port(topology_.add_node(guid), *port) : kNone;
  }

  // Null for a damaged row.
  Reading* add_reading(std::size_t guid_column, std::size_t number_column) {
    const std::optional<int> port = parse_port_number(cell(number_column));
    if (number(guid_column) == 0 || !port) return nullptr;
    return &reader_.dump.readings.emplace_back(Reading{.guid = number(guid_column), .port = *port});
  }

  RowReader run_info() {
    return [this, date = column("date")] {
      std::string_view text = cell(date);
      reader_.dump.taken = consume_time(text);
      reader_.dump.from_ibdiagnet = true;
      return true;
    };
  }

  RowReader nodes() {
    return [this, guid = column("nodeguid"), description = column("nodedesc"), type = column("nodetype"),
            port_count = column("numports"), system = column("systemimageguid"), device = column("deviceid")] {
      if (number(guid) == 0 || number(type) == 0) return false;
      const NodeId id = topology_.add_node(number(guid));
      const NodeKind kind = number(type) == 1   ? NodeKind::kAdapter
                            : number(type) == 2 ? NodeKind::kSwitch
                                                : NodeKind::kService;
      topology_.describe(id, kind, cell(description));
      Node& node = topology_.node(id);
      node.port_count = parse_port_number(cell(port_count)).value_or(0);
      node.system_guid = number(system);
      node.device_id = static_cast<int>(number(device) & 0xffff);
      return true;
    };
  }

  RowReader ports() {
    return [this, node = column("nodeguid"), port_number = column("portnum"), guid = column("portguid"),
            lid = column("lid"), width = column("linkwidthactv"), speed = column("linkspeedactv"),
            widths = column("linkwidthsup"), speeds = column("linkspeedsup"), state = column("portstate")] {
      const PortId id = port_in(node, port_number);
      if (id == kNone) return false;
      topology_.set_port_guid(id, number(guid));
      Port& port = topology_.port(id);
      port.lid = parse_lid(cell(lid));
      if (port.number == 0 || number(state) == 1) return true;
      port.rate = rates_in_masks(number(width), number(speed)).best();
      port.supported = rates_in_masks(number(widths), number(speeds));
      port.inactive = number(state) == 2 || number(state) == 3;
      return true;
    };
  }

  RowReader links() {
    return [this, node_a = column("nodeguid1"), port_a = column("portnum1"), node_b = column("nodeguid2"),
            port_b = column("portnum2")] {
      const PortId a = port_in(node_a, port_a);
      const PortId b = port_in(node_b, port_b);
      if (a == kNone || b == kNone) return false;
      reader_.connect(a, b);
      return true;
    };
  }

  RowReader hierarchy() {
    return [this, node = column("nodeguid"), port_number = column("portnum"), label = column("label"),
            bus = column("bus"), device = column("device"), function = column("function")] {
      const PortId id = port_in(node, port_number);
      if (id == kNone) return false;
      topology_.set_label(id, cell(label));
      if (parse_unsigned(cell(bus)) && std::max({number(bus), number(device), number(function)}) <= 0xff) {
        topology_.port(id).pci = PciAddress{.bus = static_cast<std::uint8_t>(number(bus)),
                                            .device = static_cast<std::uint8_t>(number(device)),
                                            .function = static_cast<std::uint8_t>(number(function))};
      }
      return true;
    };
  }

  RowReader special_ports() {
    return [this, node = column("nodeguid"), port_number = column("portnum"), special = column("isspecialport")] {
      if (number(special) == 1) special_ports_.push_back(port_in(node, port_number));
      return true;
    };
  }

  // Only the places of these two columns are known, not their names.
  RowReader socket_direct() {
    cells_needed_ = 6;
    return [this] {
      if (number(0) != 0 && number(5) == 1) topology_.node(topology_.add_node(number(0))).socket_direct = true;
      return true;
    };
  }

  RowReader counters(bool is_growth) {
    std::vector<Reading>& readings = reader_.dump.readings;
    if (readings.empty()) readings.reserve(2 * topology_.ports().size());  // totals and growth
    std::vector<std::pair<std::size_t, CounterName>> columns;
    for (const std::string& name : names_) {
      if (const auto counter = counter_named(name)) columns.emplace_back(column(name), *counter);
    }
    return [this, is_growth, columns, node = column("nodeguid"), port_number = column("portnumber", "portnum")] {
      Reading* reading = add_reading(node, port_number);
      if (reading == nullptr) return false;
      reading->is_growth = is_growth;
      for (const auto& [index, name] : columns) {
        if (const auto value = parse_unsigned(cell(index))) reading->counters.record(name, *value);
      }
      if (!is_growth) reading->origin = reader_.origin();
      return true;
    };
  }

  RowReader error_rates() {
    std::array<std::size_t, 6> fields{};
    for (std::size_t i = 0; i < fields.size(); ++i) fields[i] = column(fmt::format("field{}", 12 + i));
    return [this, fields, node = column("nodeguid"), port_number = column("portnum", "portnumber")] {
      const auto rate = [&](std::size_t first) {
        const auto exponent = static_cast<double>(number(fields[first + 1]));
        return exponent == 0 ? 0 : static_cast<double>(number(fields[first])) * std::pow(10.0, -exponent);
      };
      Reading* reading = add_reading(node, port_number);
      if (reading == nullptr) return false;
      reading->rates = {rate(0), rate(2), rate(4)};
      reading->origin = reader_.origin();
      return true;
    };
  }

  RowReader remarks() {
    return [this, node = column("nodeguid"), port_number = column("portnumber", "portnum"), scope = column("scope"),
            event = column("eventname"), summary = column("summary")] {
      const bool is_fault = contains(cell(event), "THRESHOLD") || contains(cell(event), "DEGRAD");
      if (cell(scope) != "PORT" || !is_fault) return true;
      Reading* reading = add_reading(node, port_number);
      if (reading == nullptr) return false;
      reading->remark = cell(summary).substr(0, kMostRemarkBytes);
      reading->origin = reader_.origin();
      return true;
    };
  }

  // The flag is on the switch's end of the link.
  void mark_services() {
    for (const PortId id : special_ports_) {
      if (id == kNone || topology_.port(id).peer == kNone || topology_.owner(id).kind != NodeKind::kSwitch) continue;
      Node& peer = topology_.node(topology_.port(topology_.port(id).peer).node);
      if (peer.kind != NodeKind::kAdapter) continue;
      peer.kind = NodeKind::kService;
      peer.host.clear();
    }
  }

  Reader& reader_;
  Topology& topology_;
  std::vector<std::string> names_;
  std::vector<std::string_view> cells_;
  std::size_t cells_needed_ = 0;
  RowReader read_row_;
  std::vector<PortId> special_ports_;
};

}  // namespace

void read_db_csv(Reader& reader) { DbCsv(reader).read(); }

}  // namespace faultline::fabric
