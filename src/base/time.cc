// The stamps of logs are scanned here, and not by a library's formats: every line that matters has one, in any of
// dozens of spellings, and trying a single format takes eight times as long as this whole scan.
#include "base/time.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <ctime>

#include "base/strings.h"

namespace faultline {
namespace {

constexpr std::array<std::string_view, 12> kMonths = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                                      "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
constexpr std::array<std::string_view, 7> kWeekdays = {"Mon ", "Tue ", "Wed ", "Thu ", "Fri ", "Sat ", "Sun "};

bool take_digits(std::string_view& text, std::size_t fewest, std::size_t most, int& value) {
  std::size_t length = 0;
  int read = 0;
  for (; length < text.size() && length < most && is_digit(text[length]); ++length) {
    read = read * 10 + (text[length] - '0');
  }
  if (length < fewest || (length < text.size() && is_digit(text[length]))) return false;
  text.remove_prefix(length);
  value = read;
  return true;
}

bool take_one_of(std::string_view& text, std::string_view characters) {
  if (text.empty() || std::ranges::find(characters, text[0]) == characters.end()) return false;
  text.remove_prefix(1);
  return true;
}

bool take_blanks(std::string_view& text) {
  const bool any = consume(text, " ");
  while (consume(text, " ")) {
  }
  return any;
}

void take_fraction(std::string_view& text, CivilTime& civil) {
  const auto take_mark = [&](std::string_view marks) {
    return text.size() > 1 && is_digit(text[1]) && take_one_of(text, marks);
  };
  if (!take_mark(".,")) return;
  const std::size_t length_before = text.size();
  civil.microsecond = consume_fraction(text);
  // CANN writes milliseconds and microseconds as two groups.
  if (length_before - text.size() == 3 && take_mark(".")) civil.microsecond += consume_fraction(text) / 1000;
}

// "+08:00" or "-0500", as hours times a hundred plus minutes.
std::optional<int> take_offset(std::string_view& text) {
  std::string_view rest = text;
  int hours = 0;
  int minutes = 0;
  if (!take_one_of(rest, "+-")) return std::nullopt;
  if (!take_digits(rest, 4, 4, minutes) &&
      !(take_digits(rest, 2, 2, hours) && consume(rest, ":") && take_digits(rest, 2, 2, minutes))) {
    return std::nullopt;
  }
  const int sign = text[0] == '-' ? -1 : 1;
  text = rest;
  return sign * (hours * 100 + minutes);
}

struct ScannedStamp : CivilTime {
  std::string_view from_zone;  // what follows the time of day
};

bool take_time_of_day(std::string_view& text, ScannedStamp& civil) {
  if (!(take_digits(text, 1, 2, civil.hour) && consume(text, ":") && take_digits(text, 1, 2, civil.minute) &&
        consume(text, ":") && take_digits(text, 1, 2, civil.second))) {
    return false;
  }
  take_fraction(text, civil);
  civil.from_zone = text;
  if (!consume(text, "Z")) take_offset(text);
  return true;
}

bool take_numeric_stamp(std::string_view& text, ScannedStamp& civil) {
  if (take_digits(text, 4, 4, civil.year) && !take_one_of(text, "-/.")) return false;
  if (!(take_digits(text, 1, 2, civil.month) && take_one_of(text, "-/.") && take_digits(text, 1, 2, civil.day))) {
    return false;
  }
  return (take_one_of(text, "-T_") || take_blanks(text)) && take_time_of_day(text, civil);
}

bool take_named_stamp(std::string_view& text, ScannedStamp& civil) {
  for (const std::string_view weekday : kWeekdays) {
    if (consume(text, weekday)) break;
  }
  const auto* month = std::ranges::find(kMonths, text.substr(0, 3));
  if (month == kMonths.end()) return false;
  civil.month = static_cast<int>(month - kMonths.begin()) + 1;
  text.remove_prefix(month->size());
  if (!take_blanks(text) || !take_digits(text, 1, 2, civil.day) || !take_blanks(text)) return false;
  if (take_digits(text, 4, 4, civil.year)) return take_blanks(text) && take_time_of_day(text, civil);
  if (!take_time_of_day(text, civil)) return false;
  std::string_view rest = text;
  int year = 0;
  if (consume(rest, " ") && take_digits(rest, 4, 4, year) && year >= 1970 && (rest.empty() || !is_word(rest[0]))) {
    civil.year = year;
    text = rest;
  }
  return true;
}

std::optional<Time> take_stamp(std::string_view& text, ScannedStamp& stamp) {
  if (text.empty()) return std::nullopt;
  std::string_view rest = text;
  if (!(is_digit(rest[0]) ? take_numeric_stamp(rest, stamp) : take_named_stamp(rest, stamp))) return std::nullopt;
  const std::optional<Time> time = to_time(stamp);
  if (time) text = rest;
  return time;
}

}  // namespace

std::optional<Time> to_time(const CivilTime& civil) {
  const auto within = [](int value, int low, int high) { return value >= low && value <= high; };
  if (!(civil.year == kNoYear || within(civil.year, 1970, 9999)) || !within(civil.month, 1, 12) ||
      !within(civil.day, 1, 31) || !within(civil.hour, 0, 23) || !within(civil.minute, 0, 59) ||
      !within(civil.second, 0, 60)) {
    return std::nullopt;
  }
  const std::chrono::year_month_day date = std::chrono::year(civil.year) / civil.month / civil.day;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count() * kDay + civil.hour * kHour + civil.minute * kMinute +
         civil.second * kSecond + civil.microsecond;
}

CivilTime to_civil(Time time) {
  const std::chrono::sys_time<std::chrono::microseconds> point{std::chrono::microseconds(time)};
  const std::chrono::sys_days day = std::chrono::floor<std::chrono::days>(point);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(point - day);
  return {.year = static_cast<int>(date.year()),
          .month = static_cast<int>(static_cast<unsigned>(date.month())),
          .day = static_cast<int>(static_cast<unsigned>(date.day())),
          .hour = static_cast<int>(clock.hours().count()),
          .minute = static_cast<int>(clock.minutes().count()),
          .second = static_cast<int>(clock.seconds().count()),
          .microsecond = static_cast<int>(clock.subseconds().count())};
}

Time in_year_near(Time time, Time reference) {
  if (has_year(time) || !has_year(reference)) return time;
  CivilTime civil = to_civil(time);
  const int year = to_civil(reference).year;
  Time best = time;
  for (civil.year = year - 1; civil.year <= year + 1; ++civil.year) {
    const std::optional<Time> moved = to_time(civil);
    if (moved && std::abs(*moved - reference) < std::abs(best - reference)) best = *moved;
  }
  return best;
}

std::optional<Time> consume_time(std::string_view& text) {
  ScannedStamp stamp;
  return take_stamp(text, stamp);
}

std::optional<ZonedTime> consume_zoned_time(std::string_view& text) {
  ScannedStamp stamp;
  const std::optional<Time> time = take_stamp(text, stamp);
  return time ? std::optional(ZonedTime{*time, consume_zone(stamp.from_zone)}) : std::nullopt;
}

std::optional<Duration> consume_zone(std::string_view& text) {
  if (consume(text, "Z")) return 0;
  std::string_view rest = text;
  consume(rest, " ");
  const bool named = consume(rest, "UTC") || consume(rest, "GMT");
  std::optional<int> offset = take_offset(rest);
  if (!offset && named) {
    const int sign = rest.starts_with('-') ? -1 : 1;
    int hours = 0;
    if (rest.size() > 1 && is_digit(rest[1]) && take_one_of(rest, "+-") &&
        (!take_digits(rest, 1, 2, hours) || (rest.size() > 1 && rest[0] == ':' && is_digit(rest[1])))) {
      return std::nullopt;
    }
    offset = sign * hours * 100;
  }
  // Other numbers follow a stamp too. Every real zone is a number of quarter hours, within 14 hours of UTC.
  if (!offset || std::abs(*offset) > 1400 || *offset % 100 % 15 != 0 || std::abs(*offset % 100) > 45 ||
      (!rest.empty() && is_word(rest[0]))) {
    return std::nullopt;
  }
  text = rest;
  return *offset / 100 * kHour + *offset % 100 * kMinute;
}

int consume_fraction(std::string_view& text) {
  int microseconds = 0;
  for (int scale = 100'000; !text.empty() && is_digit(text[0]); text.remove_prefix(1), scale /= 10) {
    microseconds += (text[0] - '0') * scale;
  }
  return microseconds;
}

int month_named(std::string_view word) {
  const auto* month = std::ranges::find(kMonths, lower(word.substr(0, 3)), lower);
  return month == kMonths.end() ? 0 : static_cast<int>(month - kMonths.begin()) + 1;
}

Instant instant_now() {
  using std::chrono::microseconds;
  return std::chrono::duration_cast<microseconds>(std::chrono::system_clock::now().time_since_epoch()).count();
}

Duration local_utc_offset(Instant instant) {
  const std::time_t seconds = instant / kSecond;
  std::tm local{};
  return ::localtime_r(&seconds, &local) != nullptr ? local.tm_gmtoff * kSecond : 0;
}

std::string format_time(Time time) {
  const std::string text = format_time(time, has_year(time) ? "%F %T" : "%m-%d %T");
  return text.substr(0, text.rfind('.'));
}

Text format_duration(Duration duration) {
  struct Unit {
    Duration length;
    const char* en;
    const char* zh;
  };
  static constexpr std::array<Unit, 4> kUnits = {
      {{kDay, "{} d", "{} 天"}, {kHour, "{} h", "{} 小时"}, {kMinute, "{} min", "{} 分"}, {kSecond, "{} s", "{} 秒"}}};
  duration = std::abs(duration);
  for (std::size_t i = 0; i < kUnits.size(); ++i) {
    if (duration < kUnits[i].length) continue;
    Text text = say(kUnits[i].en, kUnits[i].zh, duration / kUnits[i].length);
    if (i + 1 == kUnits.size()) return text;
    const Unit& next = kUnits[i + 1];
    if (const Duration rest = duration % kUnits[i].length / next.length)
      text += verbatim(" ") + say(next.en, next.zh, rest);
    return text;
  }
  return say("{} ms", "{} 毫秒", duration / kMillisecond);
}

}  // namespace faultline
