#include "read/metrics/devices.h"

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "model/metrics.h"
#include "read/bytes/name_numbers.h"
#include "read/metrics/formats.h"
#include "read/metrics/reading.h"

namespace faultline {
namespace {

constexpr std::string_view kReasonBits = "reason bits";

// The metric of a field, or nothing.
std::string_view metric_of(std::string_view field) {
  using namespace metric;
  static const std::map<std::string_view, std::string_view> kMetrics = {
      {"freq", kClock},
      {"aicorecurfreq", kClock},
      {"clockssm", kClock},
      {"clockscurrentsm", kClock},
      {"clocksgr", kClock},
      {"clockscurrentgraphics", kClock},
      {"smclock", kClock},
      {"ratedfreq", kRatedClock},
      {"aicorefreq", kRatedClock},
      {"aicorerate", kBusy},
      {"aicoreusagerate", kBusy},
      {"utilizationgpu", kBusy},
      {"gpuutil", kBusy},
      {"temp", kTemperature},
      {"temperature", kTemperature},
      {"temperaturegpu", kTemperature},
      {"gputemp", kTemperature},
      {"power", kPower},
      {"npurealtimepower", kPower},
      {"powerdraw", kPower},
      {"powerdrawaverage", kPower},
      {"powerusage", kPower},
      {"powerlimit", kPowerLimit},
      {"enforcedpowerlimit", kPowerLimit},
      {"powermgmtlimit", kPowerLimit},
      {"gpuidle", kIdle},
      {"swpowercap", kPowerCapped},
      {"swthermalslowdown", kHot},
      {"hwthermalslowdown", kHot},
      {"hwslowdown", kBraked},
      {"hwpowerbrakeslowdown", kBraked},
      {"active", kReasonBits},
      {"clockthrottlereasons", kReasonBits},
      {"clockseventreasons", kReasonBits},
  };
  std::string name = column_name(field);
  std::erase(name, '_');
  std::string_view key = name;
  if (!key.ends_with("reasons") && !consume(key, "clockseventreasons")) consume(key, "clocksthrottlereasons");
  const auto found = kMetrics.find(key);
  return found == kMetrics.end() ? "" : found->second;
}

// Two fields may tell of one metric, as software and hardware both do of heat.
void add_highest(std::vector<Reading>& readings, std::string_view name, double value) {
  const auto found = std::ranges::find(readings, name, &Reading::metric);
  if (found == readings.end()) {
    readings.push_back({name, value});
  } else {
    found->value = std::max(found->value, value);
  }
}

void add_reading(std::string_view name, std::string_view text, std::optional<double> number,
                 std::vector<Reading>& readings) {
  if (name.empty()) return;
  if (name == kReasonBits) {
    if (!number || *number < 0 || *number > 1e15) return;
    const auto bits = static_cast<std::uint64_t>(*number);
    add_highest(readings, metric::kIdle, (bits & 0x01) != 0 ? 1 : 0);
    add_highest(readings, metric::kPowerCapped, (bits & 0x04) != 0 ? 1 : 0);
    add_highest(readings, metric::kHot, (bits & 0x60) != 0 ? 1 : 0);
    add_highest(readings, metric::kBraked, (bits & 0x88) != 0 ? 1 : 0);
  } else if (number) {
    add_highest(readings, name, *number);
  } else if (const std::string word = lower(text); word == "active" || word == "not active") {
    add_highest(readings, name, word == "active" ? 1 : 0);
  }
}

bool is_device_header(const TableHeader& header) {
  const auto has = [&](std::string_view wanted) {
    return std::ranges::any_of(header.names, [&](const std::string& name) { return metric_of(name) == wanted; });
  };
  if (header.names.size() < 2 || !has(metric::kClock)) return false;
  // "freq" alone could be anything's.
  return !header.find({"freq"}) || header.find({"dev_id"}) || has(metric::kTemperature) || has(metric::kPower);
}

// The value of a label in `gpu="0",Hostname="a"`.
std::string_view label_of(std::string_view labels, std::string_view name) {
  for (const std::string_view pair : split(labels, ',')) {
    if (trim(before(pair, "=")) == name) return before(after(pair, "\""), "\"");
  }
  return {};
}

}  // namespace

void add_device_reading(std::string_view field, std::string_view text, std::optional<double> number,
                        std::vector<Reading>& readings) {
  add_reading(metric_of(field), text, number, readings);
}

bool is_device_table(const Document& document) { return has_table_header(document.head, is_device_header); }

Result<void> read_device_table(Document& document, Digest& digest) {
  return MetricTable::read(document, digest, is_device_header, [&](const TableHeader& header) -> MetricTable::AddRow {
    std::vector<std::string_view> metrics;
    for (const std::string& name : header.names) metrics.push_back(metric_of(name));
    return [metrics, timed = MetricTable::time_column(header).has_value(),
            id = header.find({"dev_id", "index", "npu_id", "device_id", "device", "gpu"}),
            other_id = header.find({"pci_bus_id", "uuid", "serial"}), model = header.find({"name", "gpu_name"}),
            named = number_named(base_name(document.path), "npu_smi"), seen = std::map<std::string, int>(),
            rows = std::map<SeriesKey, double>()](MetricTable& table, SeriesSet& set) mutable {
      SeriesKey key{
          Subject::kDevice, {.host = table.host(), .device = id ? to_id(table.number(id)) : named}, table.text(model)};
      // Without an index, the tool still lists its devices in order.
      if (!id && other_id) key.who.device = seen.emplace(table.text(other_id), seen.size()).first->second;
      const auto x = timed ? table.seconds() : rows[key]++;
      if (!x || (id && !key.who.device)) return false;
      std::vector<Reading> readings;
      for (std::size_t column = 0; column < metrics.size(); ++column) {
        if (metrics[column].empty()) continue;
        const std::string_view text = table.cells().cell(column);
        add_reading(metrics[column], text, table.number(column), readings);
      }
      set.add(key, table.row(*x, readings));
      return true;
    };
  });
}

bool is_dcgm_text(const Document& document) {
  return contains(document.head, "DCGM_FI_") &&
         std::ranges::any_of(numbered_lines(document.head), [](const NumberedLine& line) {
           return line.text.starts_with("DCGM_FI_") && contains(line.text, "{");
         });
}

Result<void> read_dcgm_text(Document& document, Digest& digest) {
  struct Scrape {
    std::vector<std::string> fields;
    std::vector<Reading> readings;
    std::optional<double> time;
    double count = 0;
    std::int64_t line = 0;
    std::string text;
  };
  SeriesSet set(document.path);
  std::map<SeriesKey, Scrape> scrapes;
  const auto end_scrape = [&](const SeriesKey& key, Scrape& scrape) {
    set.add(key, {scrape.time.value_or(scrape.count), scrape.readings, scrape.line, scrape.text});
    scrape = {.count = scrape.count + 1};
  };
  std::optional<double> stamp;
  auto read = for_each_line(document, [&](std::int64_t line, std::string_view text) {
    std::string_view field = before(text, "{");
    if (!consume(field, "DCGM_FI_DEV_")) {
      if (const auto own = stamp_of(text)) stamp = own;
      return;
    }
    const std::string_view name = metric_of(field);
    const auto words = split_words(text.substr(text.rfind('}') + 1));
    if (name.empty() || words.empty()) return;
    const std::string_view labels = after(text, "{");
    const SeriesKey key{Subject::kDevice,
                        {.host = std::string(label_of(labels, "Hostname")), .device = to_int(label_of(labels, "gpu"))},
                        std::string(label_of(labels, "modelName"))};
    Scrape& scrape = scrapes[key];
    if (std::ranges::count(scrape.fields, field) > 0 || scrape.fields.size() > 64) end_scrape(key, scrape);
    if (scrape.fields.empty()) scrape.time = words.size() > 1 ? stamp_of(words[1]) : stamp;
    if (scrape.fields.empty() || name == metric::kClock) {
      scrape.line = line;
      scrape.text = text;
    }
    scrape.fields.emplace_back(field);
    add_reading(name, {}, to_double(words[0]), scrape.readings);
  });
  for (auto& [key, scrape] : scrapes) end_scrape(key, scrape);
  auto moved = set.move_to(digest);
  return read ? moved : read;
}

}  // namespace faultline
