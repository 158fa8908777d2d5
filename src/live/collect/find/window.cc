#include "live/collect/find/window.h"

#include <algorithm>

#include "base/strings.h"
#include "base/unicode.h"
#include "read/bytes/line_blocks.h"
#include "read/lines/log_line.h"

namespace faultline::collect {
namespace {

std::optional<Time> stamp_of(std::string_view line, Instant modified) {
  constexpr std::size_t kLongestHeader = 400;
  line = line.substr(0, kLongestHeader);
  std::string plain;
  if (contains(line, "\x1b")) line = plain = strip_escapes(line);
  std::string_view rest = line;
  std::optional<Time> time = take_record(rest).time;
  if (!time) time = consume_time(line);  // a container runtime's, which the readers pass over
  return time ? std::optional(in_year_near(*time, modified)) : std::nullopt;
}

std::optional<Instant> instant_of_date(std::string_view text) {
  constexpr std::size_t kDateLength = 10;
  constexpr std::size_t kMinutesLength = 16;
  std::string_view tail = text.substr(std::min(text.find_first_of("Z+-", kMinutesLength), text.size()));
  text = trim(text.substr(0, text.size() - tail.size()));
  const std::optional<Duration> zone = consume_zone(tail);
  const std::string whole = std::string(text) + (text.size() == kDateLength      ? " 00:00:00"
                                                 : text.size() == kMinutesLength ? ":00"
                                                                                 : "");
  std::string_view rest = whole;
  const std::optional<Time> time = consume_time(rest);
  if (!time || !has_year(*time) || !rest.empty() || !tail.empty()) return std::nullopt;
  return *time - zone.value_or(local_utc_offset(*time - local_utc_offset(*time)));
}

}  // namespace

Time local_time(Instant instant) { return instant + local_utc_offset(instant); }

Result<Instant> parse_instant(std::string_view text, Instant now) {
  constexpr double kMostSeconds = 1e10;
  text = trim(text);
  const std::optional<double> epoch = text.starts_with('@') ? to_double(text.substr(1)) : std::nullopt;
  if (epoch && *epoch >= 0 && *epoch < kMostSeconds) return static_cast<Instant>(*epoch * kSecond);
  for (const auto& [letter, unit] : {std::pair{'s', kSecond}, {'m', kMinute}, {'h', kHour}, {'d', kDay}}) {
    const auto count = text.ends_with(letter) ? to_double(text.substr(0, text.size() - 1)) : std::nullopt;
    if (count && *count >= 0) return static_cast<Instant>(std::max(0.0, now - *count * unit));
  }
  if (const std::optional<Instant> date = instant_of_date(text)) return std::max<Instant>(*date, 0);
  return fail({.what = fmt::format("'{}' is not a time", shorten(text, 60)),
               .hint = "give an age such as 90m, 2h or 3d, or a time such as '2025-03-10 11:00'"});
}

Stamps stamps_in(std::string_view lines, Instant modified) {
  const std::vector<std::string_view> all = split(lines, '\n');
  Stamps stamps;
  for (auto line = all.begin(); line != all.end() && !stamps.first; ++line) stamps.first = stamp_of(*line, modified);
  for (auto line = all.rbegin(); line != all.rend() && !stamps.last; ++line) stamps.last = stamp_of(*line, modified);
  return stamps;
}

Duration zone_of_log(std::optional<Time> last_stamp, Instant modified) {
  constexpr Duration kStep = 30 * kMinute;
  constexpr Duration kWidestZone = 14 * kHour;
  constexpr Duration kWriteDelay = 20 * kSecond;
  if (last_stamp) {
    // Ahead of this machine's clock, it can be nothing but a zone. Behind it, unstamped lines may have followed.
    const Duration ahead = *last_stamp - modified;
    const Duration zone = (ahead + kWidestZone + kStep - kWriteDelay) / kStep * kStep - kWidestZone;
    const bool fits =
        zone - ahead < kWriteDelay || zone > local_utc_offset(modified) || (zone == 0 && ahead > -10 * kMinute);
    if (fits && std::abs(ahead) <= kWidestZone) return zone;
  }
  return local_utc_offset(modified);
}

std::optional<LineRange> lines_within(ByteSource& log, Window window, Duration zone, Instant modified) {
  // Stamps may have whole seconds only. One without a year that seems to lie ahead is last year's.
  const Time since = (window.since + zone) / kSecond * kSecond;
  const Time latest = modified + zone + kDay;
  const Time until = std::min(window.until + zone, latest);
  std::int64_t number = 1;
  std::int64_t last_before = 0;
  std::optional<std::int64_t> first_inside;
  std::optional<std::int64_t> first_after;  // with none inside after it
  LineBlocks blocks(log);
  bool starts_line = true;
  for (std::string_view block; !(block = blocks.next().value_or("")).empty();) {
    while (!block.empty()) {
      const std::string_view line = before(block, "\n");
      if (const std::optional<Time> time = starts_line ? stamp_of(line, modified) : std::nullopt) {
        if (*time < since || *time > latest) {
          last_before = number;
        } else if (*time <= until) {
          if (!first_inside) first_inside = last_before == 0 && !first_after ? 1 : number;
          if (window.until >= modified) return LineRange{.first = *first_inside};
          first_after.reset();
        } else if (!first_after) {
          first_after = number;
        }
      }
      starts_line = line.size() < block.size();
      number += starts_line ? 1 : 0;
      block.remove_prefix(std::min(line.size() + 1, block.size()));
    }
  }
  if (!first_inside && !first_after && last_before == 0) return std::nullopt;
  // With no stamp inside, the unstamped end of a file that was written inside is all that can be.
  if (!first_inside && !window.holds(modified)) return LineRange{1, 0};
  LineRange range{.first = first_inside.value_or(last_before + 1)};
  if (first_after) range.last = *first_after - 1;
  return range;
}

}  // namespace faultline::collect
