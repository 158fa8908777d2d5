// The CPU use of a job's processes, as `top` shows it.
#include <fmt/core.h>

#include "base/json.h"
#include "base/strings.h"
#include "model/metrics.h"
#include "read/metrics/formats.h"
#include "read/metrics/reading.h"

namespace faultline {
namespace {

std::optional<std::size_t> cpu_column(const TableHeader& header) {
  return header.find({"cpu", "cpu_percent", "cpu_usage"});
}

bool is_process_header(const TableHeader& header) {
  return header.find({"pid"}) && cpu_column(header) && MetricTable::time_column(header);
}

std::optional<double> number_in(const Json& value) {
  if (value.number()) return value.number();
  const auto quantity = read_quantity(value.string(), {});
  return quantity ? std::optional(quantity->value) : std::nullopt;
}

}  // namespace

bool is_process_table(const Document& document) { return has_table_header(document.head, is_process_header); }

Result<void> read_process_table(Document& document, Digest& digest) {
  return MetricTable::read(document, digest, is_process_header, [](const TableHeader& header) -> MetricTable::AddRow {
    return [pid = header.find({"pid"}), cpu = cpu_column(header), rank = header.find({"rank"})](MetricTable& table,
                                                                                                SeriesSet& set) {
      const Who who{.host = table.host(), .pid = to_id(table.number(pid)), .rank = to_id(table.number(rank))};
      const auto x = table.seconds();
      if (!x || !who.pid) return false;
      if (const auto used = table.number(cpu)) {
        const Reading reading{metric::kCpu, *used};
        set.add({Subject::kProcess, who}, table.row(*x, {&reading, 1}));
      }
      return true;
    };
  });
}

bool is_host_metrics(const Document& document) {
  const std::string_view head = trim(document.head);
  const std::string_view first_key = before(after(head, "\""), "\"");
  return head.starts_with('{') &&
         (contains(first_key, "node_mem_used") || contains(first_key, "node_cpu_") ||
          contains(first_key, "node_rss_") || base_name(document.path).starts_with("host_metrics"));
}

Result<void> read_host_metrics(Document& document, Digest& digest) {
  const auto text = read_whole(document, kLargestJson);
  if (!text) return fail(text.error());
  const auto json = parse_json(*text);
  if (!json) return fail({.where = document.path, .what = json.error().what, .why = json.error().why});
  SeriesSet set(document.path);
  for (const auto& [key, samples] : json->members()) {
    const auto pid = to_int(after(key, "node_cpu_"));
    if (!pid) continue;
    for (const Json& sample : samples.items()) {
      if (sample.items().size() != 2) continue;
      const auto time = from_unix_time(number_in(sample.items()[0]).value_or(-1));
      const auto used = number_in(sample.items()[1]);
      if (!time || !used) continue;
      const Reading reading{metric::kCpu, *used};
      set.add({Subject::kProcess, {.pid = pid}},
              {to_seconds(*time), {&reading, 1}, 0, fmt::format("\"{}\": {}", key, sample.dump())});
    }
  }
  if (set.empty()) {
    return fail(
        {.where = document.path, .what = "no CPU samples", .why = "no key node_cpu_PID holds [time, percent] pairs"});
  }
  return set.move_to(digest);
}

}  // namespace faultline
