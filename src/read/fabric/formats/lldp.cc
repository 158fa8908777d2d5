// What hosts hear by LLDP: lldpctl as text, keyvalue or json, and hccn_tool -lldp. One file may hold many hosts.
#include <algorithm>
#include <map>
#include <set>

#include "base/hosts.h"
#include "base/json.h"
#include "base/strings.h"
#include "read/fabric/formats/reader.h"

namespace faultline::fabric {
namespace {

constexpr std::size_t kMostJsonBytes = 16 << 20;

struct Neighbour {
  std::string interface;
  std::string name;
  std::string chassis;
  std::string port;
  std::string port_description;
  bool port_is_address = false;
  Origin origin;

  void set_port(std::string_view type, std::string_view value) {
    port = trim(value);
    port_is_address = lower(type) == "mac";
  }
};

// One host's lines, which may be interleaved with those of others.
class HostListing {
 public:
  void read(Reader& reader, std::string_view line) {
    if (!json_.empty() || line.starts_with('{')) {
      gather_json(reader, line);
    } else if (consume(line, "lldp.")) {
      read_key_value(reader, before(line, "="), after(line, "="));
    } else if (consume(line, "Interface:")) {
      begin(reader, trim(before(line, ",")));
    } else if (!read_hccn_tool(reader, line) && !neighbours_.empty()) {
      read_plain(reader, line);
    }
  }

  void finish(Reader& reader, std::string_view host) const {
    if (!json_.empty()) reader.mark_cut_off();
    Topology& topology = reader.topology;
    const std::set<std::string> own = own_chassis();
    for (const Neighbour& heard : neighbours_) {
      const std::string& port =
          heard.port_is_address && !heard.port_description.empty() ? heard.port_description : heard.port;
      if (port.empty() || (heard.name.empty() && heard.chassis.empty())) {
        if (&heard == &neighbours_.back()) reader.mark_cut_off();
        if (&heard != &neighbours_.back()) note_damage(reader.dump, heard.origin.line);
        continue;
      }
      if (own.contains(heard.chassis + heard.name) || (!host.empty() && host_key(heard.name) == host_key(host)))
        continue;
      const PortId mine = topology.add_port(topology.add_adapter(host, heard.interface), 1);
      if (topology.port(mine).peer != kNone) continue;  // a second voice on the same wire
      const PortId theirs = topology.add_port(topology.add_switch(heard.name, lower(heard.chassis)), port);
      // A port's virtual functions all hear the same switch port; the first of them stands for the cable.
      topology.connect(mine, theirs, heard.origin);
    }
  }

 private:
  Neighbour& begin(Reader& reader, std::string_view interface) {
    return neighbours_.emplace_back(Neighbour{.interface = std::string(interface), .origin = reader.origin()});
  }

  // A host hears itself where two of its interfaces each name the other.
  [[nodiscard]] std::set<std::string> own_chassis() const {
    std::set<std::pair<std::string_view, std::string_view>> wires;
    for (const Neighbour& heard : neighbours_) wires.emplace(heard.interface, heard.port);
    std::set<std::string> own;
    for (const Neighbour& heard : neighbours_) {
      if (heard.port != heard.interface && wires.contains({heard.port, heard.interface})) {
        own.insert(heard.chassis + heard.name);
      }
    }
    return own;
  }

  void read_key_value(Reader& reader, std::string_view key, std::string_view value) {
    const std::size_t split_at = std::min(key.find(".chassis."), key.find(".port."));
    if (split_at == std::string_view::npos) return;
    const std::string_view interface = key.substr(0, split_at);
    const std::string_view field = key.substr(split_at + 1);
    const bool is_chassis_id = field == "chassis.mac" || field == "chassis.local" || field == "chassis.ip";
    const bool is_new = neighbours_.empty() || neighbours_.back().interface != interface ||
                        (is_chassis_id && !neighbours_.back().chassis.empty());
    Neighbour& heard = is_new ? begin(reader, interface) : neighbours_.back();
    if (is_chassis_id) heard.chassis = value;
    if (field == "chassis.name") heard.name = value;
    if (field == "port.descr") heard.port_description = value;
    if (field == "port.ifname" || field == "port.local" || field == "port.mac" || field == "port.ifalias") {
      heard.set_port(after(field, "."), value);
      heard.origin = reader.origin();
    }
  }

  void read_plain(Reader& reader, std::string_view line) {
    Neighbour& heard = neighbours_.back();
    const std::string_view value = trim(after(line, ":"));
    if (line.starts_with("ChassisID:")) heard.chassis = after(value, " ");
    if (line.starts_with("SysName:")) heard.name = value;
    if (line.starts_with("PortDescr:")) heard.port_description = value;
    if (line.starts_with("PortID:")) {
      heard.set_port(before(value, " "), after(value, " "));
      heard.origin = reader.origin();
    }
  }

  bool read_hccn_tool(Reader& reader, std::string_view line) {
    if (contains(line, "hccn_tool")) {
      // A shell loop says "-i $i", and then the answers are counted from 0.
      if (const std::optional<int> device = parse_port_number(word_after(line, " -i "))) device_ = *device;
      tlv_.clear();
    } else if (line.ends_with(" TLV")) {
      tlv_ = line;
      const bool lacks_chassis = tlv_ == "Port ID TLV" && (neighbours_.empty() || !neighbours_.back().port.empty());
      if (tlv_ == "Chassis ID TLV" || lacks_chassis) begin(reader, fmt::format("device {}", next_device(reader)));
    } else if (tlv_.empty() || line.empty() || neighbours_.empty()) {
      return false;
    } else {
      Neighbour& heard = neighbours_.back();
      if (tlv_ == "Chassis ID TLV") heard.chassis = trim(after(line, ":"));
      if (tlv_ == "System Name TLV") heard.name = line;
      if (tlv_ == "Port Description TLV") heard.port_description = line;
      if (tlv_ == "Port ID TLV") {
        if (!contains(line, ":")) return true;
        heard.set_port(before(line, ":"), after(line, ":"));
        heard.origin = reader.origin();
      }
      tlv_.clear();
    }
    return true;
  }

  // A file of one answer may tell its device by its name alone: "lldp_3.txt", "npu3.log".
  int next_device(const Reader& reader) {
    if (device_ < 0) {
      const std::string file = lower(base_name(reader.dump.file));
      const std::string_view stem = before(file, ".");
      const std::size_t digits = stem.find_last_not_of("0123456789") + 1;
      std::string_view word = stem.substr(0, digits);
      while (word.ends_with('_') || word.ends_with('-')) word.remove_suffix(1);
      const bool names_device = word.ends_with("lldp") || word.ends_with("_npu") || word == "npu" ||
                                word.ends_with("device") || word.ends_with("dev");
      device_ = names_device ? parse_port_number(stem.substr(digits)).value_or(0) : 0;
    }
    return device_++;
  }

  void gather_json(Reader& reader, std::string_view line) {
    if (json_.empty()) json_line_ = reader.line_number();
    json_.append(line).append(1, '\n');
    bool in_string = false;
    for (std::size_t i = 0; i < line.size(); ++i) {
      if (line[i] == '\\') {
        ++i;
      } else if (line[i] == '"') {
        in_string = !in_string;
      } else if (!in_string) {
        depth_ += static_cast<int>(line[i] == '{') - static_cast<int>(line[i] == '}');
      }
    }
    if (depth_ > 0 && json_.size() < kMostJsonBytes) return;
    if (const Result<Json> parsed = parse_json(std::string_view(json_).substr(0, json_.rfind('}') + 1))) {
      read_json(reader, (*parsed)["lldp"]["interface"]);
    } else {
      note_damage(reader.dump, json_line_);
    }
    json_.clear();
    depth_ = 0;
  }

  // One interface is a bare object; several are an array of such.
  void read_json(Reader& reader, const Json& interfaces) {
    std::size_t position = 0;
    const auto read_entries = [&](const Json& object) {
      for (const auto& [interface, entry] : object.members()) {
        Neighbour heard{.interface = interface, .port_description = std::string(entry["port"]["descr"].string())};
        const Json* chassis = &entry["chassis"];
        if ((*chassis)["id"].is_null() && !chassis->members().empty()) {
          heard.name = chassis->members().front().first;
          chassis = &chassis->members().front().second;
        }
        heard.chassis = (*chassis)["id"]["value"].string();
        heard.set_port(entry["port"]["id"]["type"].string(), entry["port"]["id"]["value"].string());
        const std::size_t found = std::min(json_.find('"' + interface + "\":", position), json_.size());
        const std::string_view passed = std::string_view(json_).substr(position, found - position);
        json_line_ += std::ranges::count(passed, '\n');
        position = found;
        const std::string_view text = std::string_view(json_).substr(found, kMostQuotedBytes);
        heard.origin = reader.topology.remember(reader.dump.file, json_line_, before(text, "\n"));
        neighbours_.push_back(std::move(heard));
      }
    };
    read_entries(interfaces);
    for (const Json& item : interfaces.items()) read_entries(item);
  }

  static constexpr std::size_t kMostQuotedBytes = 200;

  std::vector<Neighbour> neighbours_;
  std::string tlv_;  // whose value is on the next line
  int device_ = -1;
  std::string json_;
  std::int64_t json_line_ = 0;
  int depth_ = 0;
};

bool is_field_name(std::string_view word) {
  constexpr std::array<std::string_view, 9> kNames = {"Interface", "ChassisID", "SysName", "PortID", "PortDescr",
                                                      "Ifname",    "MAC",       "Local",   "IPv4"};
  return std::ranges::find(kNames, word) != kNames.end();
}

}  // namespace

void read_lldp(Reader& reader) {
  std::map<std::string, HostListing, std::less<>> listings;
  std::string current_host;
  while (reader.next()) {
    std::string_view line = reader.line();
    if (const std::string_view host = host_announced_by(line); !host.empty()) current_host = host;
    std::string_view host = consume_host_prefix(line);
    if (host.empty() || is_field_name(host)) {
      host = current_host;
      line = reader.line();
    }
    listings[std::string(host)].read(reader, line);
  }
  for (const auto& [host, listing] : listings) listing.finish(reader, host);
}

}  // namespace faultline::fabric
