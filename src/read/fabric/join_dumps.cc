#include "read/fabric/load.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/hosts.h"
#include "base/strings.h"
#include "read/fabric/snapshots.h"

namespace faultline::fabric {
namespace {

bool lists_cables(Format format) { return format <= Format::kCableCsv; }

bool has_cables(const Topology& topology) {
  return std::ranges::any_of(topology.ports(), [](const Port& port) { return port.peer != kNone; });
}

bool has_counters(const Dump& dump) {
  return dump.ports_checked > 0 ||
         std::ranges::any_of(dump.readings, [](const Reading& reading) { return !reading.counters.empty(); });
}

Skipped cut_of(const Dump& dump) {
  return {dump.file, {"the dump is cut off, and what followed the cut is lost", "导出文件被截断，其后的内容已丢失"}};
}

Skipped damage_of(const Dump& dump) {
  return {dump.file,
          say("{} of its lines are damaged or contradict others; the first is line {}",
              "有 {} 行已损坏或与其他行矛盾，第一处在第 {} 行", dump.damaged_lines, dump.first_damaged_line)};
}

class Joiner {
 public:
  Joiner(std::vector<Dump> dumps, Coverage coverage) : dumps_(std::move(dumps)) {
    survey_.coverage = std::move(coverage);
  }

  Survey join() && {
    name_hosts_by_path(dumps_);
    for (const Dump& dump : dumps_) {
      if (dump.cut_off) survey_.coverage.skipped.push_back(cut_of(dump));
      if (dump.damaged_lines > 0) survey_.coverage.skipped.push_back(damage_of(dump));
      survey_.any_cut_off = survey_.any_cut_off || dump.cut_off;
    }
    const std::vector<Snapshot> snapshots = sort_into_snapshots(dumps_);
    // Cabling and counters are two series: a snapshot may have either.
    const auto cabled = those_with(snapshots, [](const Dump& dump) { return has_cables(dump.topology); });
    const auto counted = those_with(snapshots, has_counters);

    if (!cabled.empty()) {
      survey_.taken = time_of(*cabled.back());
      survey_.partial = find_gap(*cabled.back());
      base_ = first_with_cables(*cabled.back());
      survey_.topology = merge_cabling(*cabled.back());
    }
    if (cabled.size() > 1) {
      const Snapshot& earlier = *cabled[cabled.size() - 2];
      survey_.earlier_partial = find_gap(earlier).has_value();
      earlier_base_ = first_with_cables(earlier);
      survey_.earlier = merge_cabling(earlier);
    }
    apply_addresses();
    index_lids();
    if (!cabled.empty() && (counted.empty() || counted.back() != cabled.back())) add_readings(*cabled.back(), false);
    if (!counted.empty()) add_readings(*counted.back(), true);
    if (counted.size() > 1) add_growth(*counted[counted.size() - 2]);
    if (!std::ranges::is_sorted(survey_.health, {}, &PortHealth::port)) {
      std::ranges::sort(survey_.health, {}, &PortHealth::port);
    }

    if (snapshots.size() > 1) note_snapshots(snapshots, cabled.size() > 2 || counted.size() > 2);
    return std::move(survey_);
  }

 private:
  template <typename Test>
  [[nodiscard]] std::vector<const Snapshot*> those_with(const std::vector<Snapshot>& snapshots, Test test) const {
    std::vector<const Snapshot*> found;
    for (const Snapshot& snapshot : snapshots) {
      if (std::ranges::any_of(snapshot, [&](std::size_t i) { return test(dumps_[i]); })) found.push_back(&snapshot);
    }
    return found;
  }

  [[nodiscard]] std::optional<Time> time_of(const Snapshot& snapshot) const {
    const auto found = std::ranges::find_if(snapshot, [&](std::size_t i) { return dumps_[i].taken.has_value(); });
    return found == snapshot.end() ? std::nullopt : dumps_[*found].taken;
  }

  [[nodiscard]] std::size_t first_with_cables(const Snapshot& snapshot) const {
    return *std::ranges::find_if(snapshot, [&](std::size_t i) { return has_cables(dumps_[i].topology); });
  }

  // One whole dump of an InfiniBand fabric makes up for the rest, but each host's LLDP file stands alone.
  [[nodiscard]] std::optional<Skipped> find_gap(const Snapshot& snapshot) const {
    std::optional<Skipped> gap;
    for (const std::size_t index : snapshot) {
      const Dump& dump = dumps_[index];
      if (!lists_cables(dump.format)) continue;
      if (dump.lost_cables || dump.damaged_lines > 0) {
        gap = dump.lost_cables ? cut_of(dump) : damage_of(dump);
      } else if (dump.format < Format::kLldp && has_cables(dump.topology)) {
        return std::nullopt;
      }
    }
    return gap;
  }

  // Takes over the topology of the most trusted dump, so as not to copy the largest thing there is.
  Topology merge_cabling(const Snapshot& snapshot) {
    const std::size_t base = first_with_cables(snapshot);
    Topology merged = std::move(dumps_[base].topology);
    dumps_[base].topology = {};
    for (const std::size_t index : snapshot) {
      const Dump& dump = dumps_[index];
      if (index == base || !lists_cables(dump.format)) continue;
      const std::size_t contradictions = merged.merge(dump.topology);
      if (contradictions == 0 || (dump.from_ibdiagnet && dumps_[base].from_ibdiagnet)) continue;
      survey_.coverage.skipped.push_back(
          {dump.file, say("{} of its cables use ports that another file gives to other cables",
                          "其中 {} 条线缆的端口在另一个文件中属于其他线缆", contradictions)});
    }
    return merged;
  }

  void apply_addresses() {
    Topology& topology = survey_.topology;
    for (const Dump& dump : dumps_) {
      std::size_t strangers = 0;
      for (const AdapterRecord& record : dump.adapters) {
        const NodeId id = record.guid != 0 ? topology.find_node(record.guid) : find_by_name(dump, record);
        if (id == kNone || topology.node(id).kind != NodeKind::kAdapter) {
          ++strangers;
          continue;
        }
        Node& node = topology.node(id);
        if (node.host.empty() && !record.host.empty()) {
          node.host = record.host;
          node.device = record.device;
        }
        for (const NumberedPort& port : node.ports) {
          if (record.pci) topology.port(port.id).pci = record.pci;
        }
      }
      // Hosts have adapters on other networks too, so only a list that fits nothing is worth a word.
      if (dump.format == Format::kAddresses && strangers == dump.adapters.size()) {
        survey_.coverage.skipped.push_back(
            {dump.file, {"none of the adapters that it lists is in the fabric", "其中列出的网卡都不在该网络中"}});
      }
    }
  }

  // `ls -l /sys/class/infiniband` has no GUIDs, and its host may be in the path alone.
  NodeId find_by_name(const Dump& dump, const AdapterRecord& record) {
    if (!adapter_of_name_) {
      adapter_of_name_.emplace();
      for (NodeId id = 0; const Node& node : survey_.topology.nodes()) {
        if (!node.host.empty()) adapter_of_name_->emplace(std::pair(node.host, node.device), id);
        ++id;
      }
    }
    const std::vector<std::string_view> parts = split(dump.file, '/');
    std::vector<std::string_view> hosts = {record.host};
    if (record.host.empty()) {
      for (const std::string_view part : parts) hosts.insert(hosts.begin(), {part, short_host(part)});
    }
    for (const std::string_view host : hosts) {
      const auto found = adapter_of_name_->find({std::string(host), record.device});
      if (found != adapter_of_name_->end()) return found->second;
    }
    return kNone;
  }

  void index_lids() {
    for (const Port& port : survey_.topology.ports()) {
      if (port.lid != 0) node_of_lid_.emplace(port.lid, port.node);
    }
  }

  // A port that no list of cables has is added, so that its errors are still reported.
  PortId port_of(const Dump& dump, const Reading& reading) {
    Topology& topology = survey_.topology;
    if (reading.guid == 0) {
      const auto [entry, is_new] = node_of_lid_.try_emplace(reading.lid, kNone);
      if (is_new) entry->second = topology.add_switch(fmt::format("LID {}", reading.lid));
      return topology.add_port(entry->second, reading.port);
    }
    const NodeId node = topology.add_node(reading.guid);
    if (const NodeId known = topology.node(node).description.empty() ? dump.topology.find_node(reading.guid) : kNone;
        known != kNone) {
      topology.describe(node, dump.topology.node(known).kind, dump.topology.node(known).description);
    }
    return topology.add_port(node, reading.port);
  }

  PortHealth& health_of(PortId port) {
    health_index_.resize(survey_.topology.ports().size(), kNone);
    if (health_index_[port] == kNone) {
      health_index_[port] = static_cast<std::uint32_t>(survey_.health.size());
      survey_.health.push_back({.port = port});
    }
    return survey_.health[health_index_[port]];
  }

  Origin adopt(std::size_t index, const Origin& origin) {
    if (index == base_ || origin.file == kNone) return origin;
    const Quote line = (index == earlier_base_ ? *survey_.earlier : dumps_[index].topology).quote(origin);
    return survey_.topology.remember(line.file, line.line, line.text);
  }

  void add_readings(const Snapshot& snapshot, bool with_counters) {
    for (const std::size_t index : snapshot) {
      const Dump& dump = dumps_[index];
      survey_.health.reserve(std::min(dump.readings.size(), survey_.topology.ports().size()));
      for (const Reading& reading : dump.readings) {
        if (reading.port == 0 || (!with_counters && !reading.counters.empty())) continue;
        PortHealth& health = health_of(port_of(dump, reading));
        (reading.is_growth ? health.during_dump : health.totals).merge(reading.counters);
        if (reading.rates != ErrorRates{}) health.rates = reading.rates;
        if (!reading.remark.empty()) health.remarks.push_back(reading.remark);
        if (health.origin.file == kNone || !reading.remark.empty()) health.origin = adopt(index, reading.origin);
      }
      if (with_counters && dump.ports_checked > 0) assume_unlisted_are_clean(dump);
    }
  }

  void assume_unlisted_are_clean(const Dump& dump) {
    const std::span<const Port> ports = survey_.topology.ports();
    const auto cabled = std::ranges::count_if(ports, [](const Port& port) { return port.peer != kNone; });
    // It may have been run on a part of the fabric.
    for (PortId id = 0; id < ports.size() && dump.ports_checked * 2 > cabled; ++id) {
      if (ports[id].peer != kNone) health_of(id).totals.merge(Counters::without_errors());
    }
    const auto checked = static_cast<std::size_t>(dump.ports_checked);
    if (cabled == 0) survey_.unlisted_ports = checked - std::min(checked, survey_.health.size());
  }

  void add_growth(const Snapshot& snapshot) {
    std::vector<Counters> earlier(survey_.health.size());
    bool lists_only_errors = false;
    for (const std::size_t index : snapshot) {
      lists_only_errors = lists_only_errors || dumps_[index].ports_checked > 0;
      for (const Reading& reading : dumps_[index].readings) {
        const auto by_lid = node_of_lid_.find(reading.lid);
        const NodeId node = by_lid != node_of_lid_.end() ? by_lid->second : survey_.topology.find_node(reading.guid);
        const PortId port = survey_.topology.find_port(node, reading.port);
        if (reading.is_growth || port >= health_index_.size() || health_index_[port] == kNone) continue;
        earlier[health_index_[port]].merge(reading.counters);
      }
    }
    for (std::size_t i = 0; i < earlier.size(); ++i) {
      if (lists_only_errors) earlier[i].merge(Counters::without_errors());
      PortHealth& health = survey_.health[i];
      health.since_earlier = health.totals.since(earlier[i]);
      survey_.compared_counters = survey_.compared_counters || !health.since_earlier.empty();
    }
  }

  void note_snapshots(const std::vector<Snapshot>& snapshots, bool some_unused) {
    constexpr std::size_t kMostNamed = 4;
    std::vector<std::string> names;
    for (const Snapshot& snapshot : std::span(snapshots).last(std::min(snapshots.size(), kMostNamed))) {
      const std::optional<Time> taken = time_of(snapshot);
      names.push_back(dumps_[snapshot.front()].file + (taken ? " (" + format_time(*taken) + ")" : ""));
    }
    Text note = say("{} snapshots, the newest last: {}.", "共 {} 份快照，由旧到新：{}。", snapshots.size(),
                    faultline::join(names, ", "));
    if (some_unused) note += {" Only the newest two are compared.", "只比较最新的两份。"};
    survey_.coverage.notes.push_back(std::move(note));
  }

  std::vector<Dump> dumps_;
  Survey survey_;
  // The dumps whose topologies, and with them their lines, have moved into the survey.
  std::optional<std::size_t> base_;
  std::optional<std::size_t> earlier_base_;
  std::unordered_map<int, NodeId> node_of_lid_;
  std::vector<std::uint32_t> health_index_;
  std::optional<std::map<std::pair<std::string, std::string>, NodeId>> adapter_of_name_;
};

}  // namespace

Survey join_dumps(std::vector<Dump> dumps, Coverage coverage) {
  return Joiner(std::move(dumps), std::move(coverage)).join();
}

}  // namespace faultline::fabric
