// The CPU use of a job's processes, as `top` shows it.
#include <fmt/core.h>

#include "base/json.h"
#include "base/strings.h"
#include "model/metrics.h"
#include "read/bytes/kept_json.h"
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
  const auto json = read_json(document, kLargestJson);
  if (!json) return fail(json.error());
  std::int64_t unread = 0;
  SeriesSet set(document.path);
  for (const auto& [key, samples] : json->members()) {
    const auto pid = to_int(after(key, "node_cpu_"));
    if (!pid) continue;
    for (const Json& sample : samples.items()) {
      const bool is_pair = sample.items().size() == 2;
      const auto time = is_pair ? moment_in(sample.items()[0]) : std::nullopt;
      const auto used = is_pair ? number_in(sample.items()[1]) : std::nullopt;
      unread += time ? 0 : 1;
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
  auto moved = set.move_to(digest);
  if (unread > 0)
    return fail({.what = fmt::format("{} samples were left out", unread), .why = "their times could not be read"});
  return moved;
}

}  // namespace faultline
