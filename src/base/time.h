// Times as logs write them. Most logs carry no zone, so a Time is the wall clock of the machine that wrote it, and
// times of two nodes compare only after their clocks were aligned.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"

namespace faultline {

using Duration = std::int64_t;  // microseconds
using Time = std::int64_t;      // microseconds since 1970-01-01 00:00:00
using Instant = std::int64_t;   // the same in UTC, as files and schedulers count

inline constexpr Duration kMillisecond = 1000;
inline constexpr Duration kSecond = 1000 * kMillisecond;
inline constexpr Duration kMinute = 60 * kSecond;
inline constexpr Duration kHour = 60 * kMinute;
inline constexpr Duration kDay = 24 * kHour;

// Stands for the year of a stamp that has none (syslog, glog). It is a leap year, so 29 February fits.
inline constexpr int kNoYear = 1904;

struct CivilTime {
  int year = kNoYear;
  int month = 1;
  int day = 1;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int microsecond = 0;
};

// Nothing if there is no such date or time of day.
[[nodiscard]] std::optional<Time> to_time(const CivilTime& civil);
[[nodiscard]] CivilTime to_civil(Time time);

[[nodiscard]] inline bool has_year(Time time) { return time >= 0; }
// A time without a year, moved to the year that brings it closest to `reference`. Others are unchanged.
[[nodiscard]] Time in_year_near(Time time, Time reference);

// Removes and reads the stamp that starts `text`. Knows year-first dates with any usual separators and fractions
// ("2025-03-10-11:10:00.123.456", "2025/03/10 11:10:00,123", RFC 3339), dates with an English month ("Mar 10
// 11:10:00", "Mon Mar 10 11:10:00 2025", "Mar 10 2025 11:10:00") and "03-10 11:10:00". A zone is read past and not
// applied.
std::optional<Time> consume_time(std::string_view& text);

struct ZonedTime {
  Time time = 0;                       // the wall clock, as written
  std::optional<Duration> utc_offset;  // east of UTC, if the stamp states it
};
// Removes just what consume_time() does. A zone that stands apart (" +0800", " UTC") is read, and left in `text`.
std::optional<ZonedTime> consume_zoned_time(std::string_view& text);

// The parts of a stamp, each removed if it starts `text`.
// "Z", "+08:00", "-0500", "UTC" or "GMT+8", after one blank or none. Names like CST mean several zones, and are left.
std::optional<Duration> consume_zone(std::string_view& text);
// The digits after a decimal mark, as microseconds.
int consume_fraction(std::string_view& text);
// 1 to 12 for a word that starts as an English month does, in any case; else 0.
[[nodiscard]] int month_named(std::string_view word);

// The first time in a site's own format near the start of `line`. Knows %Y %y %m %b %d %H %M %S as in strftime, %f for
// a fraction and %s for Unix seconds.
[[nodiscard]] std::optional<Time> find_time(std::string_view line, std::string_view format);
// The first field of `format` that is none of those; empty if all are.
[[nodiscard]] std::string_view unknown_time_field(std::string_view format);

[[nodiscard]] Instant instant_now();
// Of this machine's wall clock.
[[nodiscard]] Duration local_utc_offset(Instant instant);

// "2025-03-10 11:10:00", or "03-10 11:10:00" without a year.
[[nodiscard]] std::string format_time(Time time);
// As strftime, but that seconds come with six decimals.
[[nodiscard]] std::string format_time(Time time, const char* format);
// Two units at most: "350 ms", "45 s", "30 min 36 s", "3 d 2 h".
[[nodiscard]] Text format_duration(Duration duration);

}  // namespace faultline
