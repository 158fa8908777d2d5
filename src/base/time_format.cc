// Formats in the manner of strptime, by Howard Hinnant's date. Its header is slow to compile, so it stays in this file.
#define ONLY_C_LOCALE 1  // English months, whatever the host has
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"  // in its reading of %S, which is not used
#endif
#include <date/date.h>

#include <algorithm>
#include <sstream>

#include "base/strings.h"
#include "base/time.h"

namespace faultline {
namespace {

constexpr std::size_t kLatestStart = 200;
constexpr std::size_t kLongestStamp = 200;

// Where the first field that is none of `letters` starts; the end, if all are.
std::size_t first_field_outside(std::string_view format, std::string_view letters) {
  for (std::size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 2)) {
    if (at + 1 == format.size() || !contains(letters, format.substr(at + 1, 1))) return at;
  }
  return format.size();
}

// Adds the fields that `format` names to `civil`.
bool take_fields(std::string_view& text, std::string_view format, CivilTime& civil) {
  thread_local std::istringstream stream;
  stream.clear();
  stream.str(std::string(text));
  date::fields<std::chrono::seconds> read;
  if (!date::from_stream(stream, std::string(format).c_str(), read)) return false;
  text.remove_prefix(stream.eof() ? text.size() : static_cast<std::size_t>(stream.tellg()));
  const date::fields<std::chrono::seconds> none;
  if (read.ymd.year() != none.ymd.year()) civil.year = static_cast<int>(read.ymd.year());
  if (contains(format, "%m") || contains(format, "%b")) civil.month = static_cast<int>(unsigned{read.ymd.month()});
  if (contains(format, "%d")) civil.day = static_cast<int>(unsigned{read.ymd.day()});
  civil.hour += static_cast<int>(read.tod.hours().count());
  civil.minute += static_cast<int>(read.tod.minutes().count());
  return true;
}

std::optional<std::int64_t> take_exactly(std::size_t digits, std::string_view& text) {
  const std::string_view number = text.substr(0, digits);
  if (number.size() < digits || !std::ranges::all_of(number, is_digit)) return std::nullopt;
  text.remove_prefix(digits);
  return to_int64(number);
}

// The library has neither %f nor %s, and its %S takes a fraction along, so it gets the stretches between those.
std::optional<Time> read_time(std::string_view text, std::string_view format) {
  CivilTime civil;
  std::optional<std::int64_t> unix_seconds;
  while (!format.empty()) {
    if (consume(format, "%f")) {
      if (text.empty() || !is_digit(text[0])) return std::nullopt;
      civil.microsecond = consume_fraction(text);
    } else if (consume(format, "%S")) {
      const std::optional<std::int64_t> second = take_exactly(2, text);
      if (!second) return std::nullopt;
      civil.second = static_cast<int>(*second);
    } else if (consume(format, "%s")) {
      unix_seconds = take_exactly(10, text);
      if (!unix_seconds) return std::nullopt;
    } else {
      const std::size_t length = first_field_outside(format, "YymbdHM%");
      if (length == 0 || !take_fields(text, format.substr(0, length), civil)) return std::nullopt;
      format.remove_prefix(length);
    }
  }
  return unix_seconds ? *unix_seconds * kSecond + civil.microsecond : to_time(civil);
}

// Spares the library most of the places in a line.
bool can_start(char first, std::string_view format) {
  if (format.starts_with("%b")) return is_letter(first);
  return format[0] == '%' && !format.starts_with("%%") ? is_digit(first) : first == format[0];
}

}  // namespace

std::string_view unknown_time_field(std::string_view format) {
  return format.substr(first_field_outside(format, "YymbdHMSfs%"), 2);
}

std::optional<Time> find_time(std::string_view line, std::string_view format) {
  for (std::size_t at = 0; !format.empty() && at < std::min(line.size(), kLatestStart); ++at) {
    if (!can_start(line[at], format) || (at > 0 && is_digit(line[at]) && is_digit(line[at - 1]))) continue;
    if (const std::optional<Time> time = read_time(line.substr(at, kLongestStamp), format)) return time;
  }
  return std::nullopt;
}

std::string format_time(Time time, const char* format) {
  return date::format(format, date::sys_time<std::chrono::microseconds>(std::chrono::microseconds(time)));
}

}  // namespace faultline
