// The span of time that a collection is limited to, and the lines of a log that lie in it.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "base/error.h"
#include "base/time.h"
#include "read/bytes/byte_source.h"

namespace faultline::collect {

inline constexpr Instant kNever = std::int64_t{1} << 60;

struct Window {
  Instant since = 0;
  Instant until = kNever;

  [[nodiscard]] bool holds(Instant instant) const { return instant >= since && instant <= until; }
};

// On this machine's wall clock.
[[nodiscard]] Time local_time(Instant instant);

// "90m", "2h" or "3d" before `now`; "2025-03-10 11:00[:00]" or "2025-03-10", local unless it ends in a zone; or "@" and
// seconds since 1970. The error has no `where`.
[[nodiscard]] Result<Instant> parse_instant(std::string_view text, Instant now);

// Lines are counted from 1. None is meant if first > last.
struct LineRange {
  std::int64_t first = 1;
  std::int64_t last = std::numeric_limits<std::int64_t>::max();

  bool operator==(const LineRange&) const = default;
};

struct Stamps {
  std::optional<Time> first;
  std::optional<Time> last;
};

// The first and last time in some lines of a log that was last written at `modified`.
[[nodiscard]] Stamps stamps_in(std::string_view lines, Instant modified);

// What to add to an Instant to get the log's own stamps. A container's zone is often not its host's.
[[nodiscard]] Duration zone_of_log(std::optional<Time> last_stamp, Instant modified);

// The lines written within `window`; one without a stamp goes with the stamp before it. Nothing if no line has one.
[[nodiscard]] std::optional<LineRange> lines_within(ByteSource& log, Window window, Duration zone, Instant modified);

}  // namespace faultline::collect
