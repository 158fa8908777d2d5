#include "knowledge/files/time_format.h"

#include <algorithm>

#include "base/strings.h"

namespace faultline {
namespace {

constexpr std::size_t kLatestStart = 200;

// Removes from `least` to `most` digits.
std::optional<std::int64_t> take_digits(std::string_view& text, std::size_t least, std::size_t most) {
  std::size_t count = 0;
  while (count < most && count < text.size() && is_digit(text[count])) ++count;
  const std::optional<std::int64_t> value = count < least ? std::nullopt : to_int64(text.substr(0, count));
  text.remove_prefix(count);
  return value;
}

std::optional<std::int64_t> take_month(std::string_view& text) {
  const std::size_t at = std::string_view("janfebmaraprmayjunjulaugsepoctnovdec").find(lower(text.substr(0, 3)));
  if (text.size() < 3 || at == std::string_view::npos || at % 3 != 0) return std::nullopt;
  text.remove_prefix(3);
  return at / 3 + 1;
}

std::optional<std::int64_t> take_microseconds(std::string_view& text) {
  std::string digits(text.substr(0, std::min<std::size_t>(text.find_first_not_of("0123456789"), 9)));
  if (digits.empty()) return std::nullopt;
  text.remove_prefix(digits.size());
  digits.resize(6, '0');
  return to_int64(digits);
}

std::optional<Time> read_time(std::string_view text, std::string_view format) {
  CivilTime civil;
  std::optional<std::int64_t> seconds;
  const auto set = [](int& field, std::optional<std::int64_t> value, int base = 0) {
    field = base + static_cast<int>(value.value_or(0));
    return value.has_value();
  };
  for (std::size_t i = 0; i < format.size(); ++i) {
    const bool is_field = format[i] == '%' && i + 1 < format.size();
    if (is_field) ++i;
    bool read = false;
    switch (is_field ? format[i] : '%') {
      case 'Y':
        read = set(civil.year, take_digits(text, 4, 4));
        break;
      case 'y':
        read = set(civil.year, take_digits(text, 2, 2), 2000);
        break;
      case 'm':
        read = set(civil.month, take_digits(text, 1, 2));
        break;
      case 'b':
        read = set(civil.month, take_month(text));
        break;
      case 'd':
        read = set(civil.day, take_digits(text, 1, 2));
        break;
      case 'H':
        read = set(civil.hour, take_digits(text, 1, 2));
        break;
      case 'M':
        read = set(civil.minute, take_digits(text, 2, 2));
        break;
      case 'S':
        read = set(civil.second, take_digits(text, 2, 2));
        break;
      case 'f':
        read = set(civil.microsecond, take_microseconds(text));
        break;
      case 's':
        read = (seconds = take_digits(text, 10, 10)).has_value();
        break;
      default:
        read = consume(text, format.substr(i, 1));
        if (format[i] == ' ') consume(text, " ");  // a day padded with a blank
    }
    if (!read) return std::nullopt;
  }
  return seconds ? *seconds * kSecond + civil.microsecond : to_time(civil);
}

}  // namespace

std::string_view unknown_time_field(std::string_view format) {
  for (std::size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 2)) {
    if (at + 1 == format.size() || !contains("YymbdHMSfs%", format.substr(at + 1, 1))) return format.substr(at, 2);
  }
  return {};
}

std::optional<Time> find_time(std::string_view line, std::string_view format) {
  for (std::size_t at = 0; !format.empty() && at < std::min(line.size(), kLatestStart); ++at) {
    if (at > 0 && is_digit(line[at]) && is_digit(line[at - 1])) continue;
    if (const std::optional<Time> time = read_time(line.substr(at), format)) return time;
  }
  return std::nullopt;
}

}  // namespace faultline
