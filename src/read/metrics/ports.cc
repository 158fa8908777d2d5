#include "read/metrics/ports.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "model/metrics.h"
#include "read/bytes/name_numbers.h"
#include "read/metrics/formats.h"
#include "read/metrics/reading.h"

namespace faultline {
namespace {

std::string squeezed(std::string_view name) {
  std::string key = column_name(name);
  std::erase(key, '_');
  return key;
}

std::map<std::string, std::string> known_counters() {
  using namespace metric;
  std::map<std::string, std::string> columns;
  const auto add = [&](std::string_view kind, std::string_view names) {
    for (const std::string_view name : split_words(names)) columns[squeezed(name)] = fmt::format("{}{}", kind, name);
  };
  add(kPacketsSent, "roce_tx_all_pkt_num roce_tx_rc_pkt_num tx_packets_phy tx_packets port_xmit_packets PortXmitPkts");
  add(kPacketsReceived,
      "roce_rx_all_pkt_num roce_rx_rc_pkt_num rx_packets_phy rx_packets port_rcv_packets PortRcvPkts");
  add(kWordsSent, "port_xmit_data");
  add(kPausesSent, "mac_tx_pfc_pkt_num mac_tx_mac_pause_num tx_pause_ctrl_phy tx_global_pause");
  add(kPausesReceived, "mac_rx_pfc_pkt_num mac_rx_mac_pause_num rx_pause_ctrl_phy rx_global_pause");
  add(kPausedMicroseconds, "rx_global_pause_duration");
  add(kNotifications, "roce_rx_cnp_pkt_num rp_cnp_handled");
  add(kWaitTicks, "port_xmit_wait");
  add(kDiscards, "port_xmit_discards rx_discards_phy");
  add(kErrors,
      "mac_rx_bad_pkt_num mac_rx_fcs_err_pkt_num rx_crc_errors_phy rx_crc_errors rx_symbol_err_phy symbol_error "
      "SymbolErrorCounter port_rcv_errors local_link_integrity_errors");
  add(kLinkDowns, "link_down_events_phy link_downed LinkDownedCounter link_error_recovery LinkErrorRecoveryCounter");
  for (int priority = 0; priority < 8; ++priority) {
    add(kPausesSent, fmt::format("tx_prio{}_pause", priority));
    add(kPausesReceived, fmt::format("rx_prio{}_pause", priority));
    add(kPausedMicroseconds, fmt::format("rx_prio{}_pause_duration", priority));
  }
  return columns;
}

// A 32-bit InfiniBand counter stops at its top, and traffic that seems to have stopped makes any wait look large.
bool is_saturated(double value) { return value == 4294967295.0; }

bool is_port_header(const TableHeader& header) {
  const auto counters =
      std::ranges::count_if(header.names, [](const auto& name) { return !counter_column(name).empty(); });
  return counters >= 2 && MetricTable::time_column(header);
}

bool is_summary_header(const TableHeader& header) {
  return header.find({"t_congestion_index"}) && header.find({"r_congestion_index"}) && header.find({"device_id"});
}

struct CounterLine {
  std::string_view port;  // where the line is a sysfs path
  std::string_view name;
  double value = 0;
};

// "  rx_prio3_pause: 12", "PortXmitWait:......12" or "/sys/class/infiniband/mlx5_0/ports/1/counters/symbol_error:12".
std::optional<CounterLine> cut_counter(std::string_view line) {
  const std::size_t colon = line.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::string_view path = trim(line.substr(0, colon));
  std::string_view digits = line.substr(colon + 1);
  digits.remove_prefix(std::min(digits.find_first_not_of(". \t"), digits.size()));
  const auto value = to_double(digits);
  if (!value || path.empty() || is_digit(path[0]) || contains(path, " ")) return std::nullopt;
  return CounterLine{contains(path, "/ports/") ? base_name(before(path, "/ports/")) : "", base_name(path), *value};
}

// The port that a line of a transcript turns to: "+ ethtool -S eth0", "# Port counters: Lid 4 port 1 (...)".
std::optional<SeriesKey> port_named_by(std::string_view line) {
  if (const auto words = split_words(after(line, "ethtool -S ")); !words.empty()) {
    return SeriesKey{Subject::kPort, {}, std::string(words[0])};
  }
  if (const auto words = split_words(after(line, "hccn_tool -i ")); !words.empty()) {
    return SeriesKey{Subject::kPort, {.device = to_int(words[0])}};
  }
  if (!line.starts_with("# Port")) return std::nullopt;
  return SeriesKey{Subject::kPort, {}, std::string(trim(before(after(line, ": "), "(")))};
}

// "eth0" of "ethtool_eth0.txt".
SeriesKey port_of_file(std::string_view path) {
  if (const auto device = number_named(base_name(path), "npu")) return {Subject::kPort, {.device = device}};
  std::string_view name = before(base_name(path), ".");
  for (const char* prefix : {"ethtool", "_S_", "-S-", "_", "-"}) consume(name, prefix);
  return {Subject::kPort, {}, std::string(name)};
}

}  // namespace

std::string_view counter_column(std::string_view counter) {
  static const std::map<std::string, std::string> kColumns = known_counters();
  const auto found = kColumns.find(squeezed(counter));
  return found == kColumns.end() ? std::string_view() : found->second;
}

void add_counter(std::string_view counter, std::optional<double> value, std::vector<Reading>& readings) {
  const std::string_view column = counter_column(counter);
  if (!column.empty() && value && !is_saturated(*value)) readings.push_back({column, *value});
}

bool is_port_table(const Document& document) { return has_table_header(document.head, is_port_header); }

Result<void> read_port_table(Document& document, Digest& digest) {
  return MetricTable::read(document, digest, is_port_header, [&](const TableHeader& header) -> MetricTable::AddRow {
    std::vector<std::string_view> columns;
    for (const std::string& name : header.names) columns.push_back(counter_column(name));
    return [columns, own = port_of_file(document.path), device = header.find({"npu_index", "dev_id", "npu_id"}),
            name = header.find({"hca", "interface", "iface", "device", "port"})](MetricTable& table, SeriesSet& set) {
      const auto x = table.seconds();
      if (!x) return false;
      SeriesKey key = own;
      if (const auto id = to_id(table.number(device)); id || name)
        key = {Subject::kPort, {.device = id}, table.text(name)};
      key.who.host = table.host();
      std::vector<Reading> readings;
      for (std::size_t column = 0; column < columns.size(); ++column) {
        const auto value = columns[column].empty() ? std::nullopt : table.number(column);
        if (value && !is_saturated(*value)) readings.push_back({columns[column], *value});
      }
      set.add(key, table.row(*x, readings));
      return true;
    };
  });
}

bool is_port_summary(const Document& document) {
  return contains(lower(document.head), "congestion") && has_table_header(document.head, is_summary_header);
}

Result<void> read_port_summary(Document& document, Digest& digest) {
  return MetricTable::read(document, digest, is_summary_header, [](const TableHeader& header) -> MetricTable::AddRow {
    return [device = header.find({"device_id"}), received = header.find({"t_congestion_index"}),
            sent = header.find({"r_congestion_index"})](MetricTable& table, SeriesSet& set) {
      const std::string name = table.text(device);
      const SeriesKey key{Subject::kPort, {.device = to_int(contains(name, "-") ? after(name, "-") : name)}};
      if (!key.who.device) return false;
      // The file has only pauses per packet, which become the two ends of a job of a nominal size.
      for (const double packets : {0.0, 1e9}) {
        std::vector<Reading> readings = {{counter_column("roce_tx_all_pkt_num"), packets},
                                         {counter_column("roce_rx_all_pkt_num"), packets}};
        if (const auto share = table.number(received))
          readings.push_back({counter_column("mac_rx_pfc_pkt_num"), *share * packets});
        if (const auto share = table.number(sent))
          readings.push_back({counter_column("mac_tx_pfc_pkt_num"), *share * packets});
        set.add(key, table.row(packets > 0 ? 1 : 0, readings));
      }
      return true;
    };
  });
}

bool is_counter_dump(const Document& document) {
  int counters = 0;
  int others = 0;
  bool known = false;
  for (const auto& [line, number] : numbered_lines(document.head)) {
    const auto counter = cut_counter(line);
    known = known || line == "NIC statistics:" || (counter && !counter_column(counter->name).empty());
    ++(counter ? counters : others);
    if (others > counters + 10) return false;
  }
  return known && counters >= others;
}

Result<void> read_counter_dump(Document& document, Digest& digest) {
  struct Sample {
    std::vector<Reading> readings;
    std::optional<double> time;
    double count = 0;
    std::int64_t line = 0;
    std::string text;
    int weight = -1;  // of the counter on that line
  };
  SeriesSet set(document.path);
  std::map<SeriesKey, Sample> samples;
  const auto end_sample = [&](const SeriesKey& key, Sample& sample) {
    std::erase_if(sample.readings, [](const Reading& reading) { return is_saturated(reading.value); });
    set.add(key, {sample.time.value_or(sample.count), sample.readings, sample.line, sample.text});
    sample = {.count = sample.count + 1};
  };
  SeriesKey port = port_of_file(document.path);
  std::optional<double> stamp;
  auto read = for_each_line(document, [&](std::int64_t line, std::string_view text) {
    const auto counter = cut_counter(text);
    if (!counter) {
      if (auto named = port_named_by(text)) {
        port = std::move(*named);
      } else if (const auto own = stamp_of(text)) {
        stamp = own;
      }
      return;
    }
    const std::string_view column = counter_column(counter->name);
    if (column.empty()) return;
    if (!counter->port.empty()) port = {Subject::kPort, {}, std::string(counter->port)};
    Sample& sample = samples[port];
    if (std::ranges::count(sample.readings, column, &Reading::metric) > 0) end_sample(port, sample);
    if (sample.readings.empty()) sample.time = stamp;
    sample.readings.push_back({column, counter->value});
    // The line to quote is the one most likely to matter: errors before pauses before traffic.
    const bool traffic = contains(column, ".packets_") || column.starts_with(metric::kWordsSent);
    const int weight = traffic || counter->value == 0 ? 0 : column.starts_with(metric::kErrors) ? 2 : 1;
    if (weight > sample.weight) {
      sample.weight = weight;
      sample.line = line;
      sample.text = text;
    }
  });
  for (auto& [key, sample] : samples) end_sample(key, sample);
  auto moved = set.move_to(digest);
  return read ? moved : read;
}

}  // namespace faultline
