// An occurrence with what the graph needs worked out once: its machine and device, its moments, whether it ended.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "diagnose/causes/explain.h"

namespace faultline {

// When it happened, beside the judged job.
enum class Age { kUnknown, kDuring, kBefore, kAfter };

struct Fault {
  std::size_t index = 0;  // of its occurrence
  const Event* event = nullptr;
  const Meaning* meaning = nullptr;
  bool in_job = false;
  Place place;
  std::string machine;  // equal for faults of one machine, even if one file does not name it
  std::string bus;
  std::string_view code;

  // Of a repeated event, the repeat that is nearest to the job's end.
  const Quote* quote = nullptr;
  std::optional<Time> time;
  std::optional<Duration> uptime;
  std::optional<Time> first;
  std::optional<Time> last;
  bool standing = false;  // a state that was seen at `time`, and began at some time before
  Age age = Age::kUnknown;
  const NodeSpan* span = nullptr;  // never null

  bool cleared = false;
  std::optional<Time> ended;
  const Quote* clearing = nullptr;
};

// One for each occurrence that raises a fault. They point into both arguments.
[[nodiscard]] std::vector<Fault> gather_faults(std::span<const Occurrence> occurrences, const Focus& focus);

// Of a kernel line that starts "[ 8812.100412]".
[[nodiscard]] std::optional<Duration> uptime_of(std::string_view line);

// "0000:3B:00.0", "3b:00" and NCCL's "3b000" all give "3b:00". Other text gives itself.
[[nodiscard]] std::string plain_bus_id(std::string_view bus_id);

// The moment at which work on the node ended, as well as it is known.
[[nodiscard]] inline std::optional<Time> stop_of(const NodeSpan& span) {
  return span.job_stopped ? span.job_stopped : span.logs_end;
}

}  // namespace faultline
