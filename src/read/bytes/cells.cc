#include "read/bytes/cells.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "base/strings.h"

namespace faultline {
namespace {

struct NumberText {
  bool negative = false;
  std::string digits;  // with its commas and points
  std::string_view exponent;
  std::string_view unit;
};

// Length of the blank or apostrophe that starts `text`, if three digits follow it.
std::size_t group_gap(std::string_view text) {
  for (const std::string_view gap : {" ", "'", "\u00a0", "\u202f", "\u2019"}) {
    if (!text.starts_with(gap)) continue;
    const std::string_view rest = text.substr(gap.size());
    if (std::ranges::find_if_not(rest, is_digit) - rest.begin() == 3) return gap.size();
  }
  return 0;
}

std::optional<NumberText> cut_number(std::string_view cell) {
  NumberText number;
  cell = trim(cell);
  consume(cell, "'");  // a spreadsheet's mark for "keep as text"
  if (cell.size() > 2 && cell.front() == '(' && cell.back() == ')') {
    cell = cell.substr(1, cell.size() - 2);
    number.negative = true;
  }
  if (consume(cell, "-") || consume(cell, "\u2212")) number.negative = true;
  consume(cell, "+");
  while (!cell.empty()) {
    if (is_digit(cell[0]) || cell[0] == '.' || cell[0] == ',') {
      number.digits += cell[0];
      cell.remove_prefix(1);
    } else if (const std::size_t gap = number.digits.empty() ? 0 : group_gap(cell); gap > 0) {
      cell.remove_prefix(gap);
    } else {
      break;
    }
  }
  if (std::ranges::none_of(number.digits, is_digit)) return std::nullopt;
  if (cell.size() > 1 && (cell[0] == 'e' || cell[0] == 'E')) {
    const std::size_t first = cell[1] == '+' || cell[1] == '-' ? 2 : 1;
    const std::size_t end = std::min(cell.find_first_not_of("0123456789", first), cell.size());
    if (end > first) number.exponent = cell.substr(0, end);
    cell.remove_prefix(number.exponent.size());
  }
  consume(cell, "\u00a0");
  number.unit = trim(cell);
  if (std::ranges::any_of(number.unit, is_digit)) return std::nullopt;
  return number;
}

char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

// The decimal mark that these digits prove, if they do.
std::optional<char> proven_mark(const NumberText& number) {
  const std::string& digits = number.digits;
  const std::size_t last = digits.find_last_of(".,");
  if (last == std::string::npos) return std::nullopt;
  const char mark = digits[last];
  if (digits.find(other_mark(mark)) != std::string::npos) return mark;
  if (digits.find(mark) != last) return other_mark(mark);
  const bool could_group = digits.size() - last == 4 && last >= 1 && last <= 3 && digits[0] != '0';
  return could_group && number.exponent.empty() ? std::nullopt : std::optional(mark);
}

std::optional<double> value_of(const NumberText& number, char mark) {
  const std::string_view whole = before(number.digits, {&mark, 1});
  std::string plain;
  for (const std::string_view group : split(whole, other_mark(mark))) {
    if (!plain.empty() && group.size() != 3) return std::nullopt;
    plain += group;
  }
  plain.insert(0, "0").append(".").append(after(number.digits, {&mark, 1})).append("0").append(number.exponent);
  const auto value = to_double(plain);
  return value && number.negative ? -*value : value;
}

struct DateText {
  std::vector<int> date;  // the numbers before the time of day
  int named_month = 0;
  bool dotted = false;
  bool has_clock = false;
  CivilTime civil;
};

// Reads what follows the hour's colon.
void read_clock(std::string_view text, CivilTime& civil) {
  civil.minute = static_cast<int>(std::min<std::int64_t>(consume_number(text).value_or(99), 99));
  if (consume(text, ":"))
    civil.second = static_cast<int>(std::min<std::int64_t>(consume_number(text).value_or(99), 99));
  if (consume(text, ".") || consume(text, ",")) civil.microsecond = consume_fraction(text);
}

std::optional<DateText> cut_date(std::string_view cell) {
  if (cell.size() > 64) return std::nullopt;
  const std::string lowered = lower(trim(cell));
  std::string_view text = lowered;
  DateText cut;
  while (!text.empty() && !cut.has_clock) {
    if (is_digit(text[0])) {
      const auto number = consume_number(text);
      if (!number || *number > 9999) return std::nullopt;
      if (consume(text, ":")) {
        cut.has_clock = true;
        cut.civil.hour = static_cast<int>(*number);
        read_clock(text, cut.civil);
      } else {
        cut.date.push_back(static_cast<int>(*number));
        cut.dotted |= text.starts_with('.');
      }
    } else if (is_letter(text[0])) {
      if (const int month = month_named(text); month != 0) cut.named_month = month;
      text.remove_prefix(std::ranges::find_if_not(text, is_letter) - text.begin());
    } else {
      text.remove_prefix(1);
    }
  }
  // `date` prints the year last.
  if (const auto year = to_int(text.substr(text.rfind(' ') + 1));
      cut.named_month != 0 && cut.date.size() == 1 && year > 1900) {
    cut.date.push_back(*year);
  }
  const bool afternoon = contains(text, "pm") || contains(lowered, "下午");
  if (afternoon || contains(text, "am") || contains(lowered, "上午")) {
    cut.civil.hour = cut.civil.hour % 12 + (afternoon ? 12 : 0);
  }
  return cut;
}

bool has_year_last(const DateText& cut) { return cut.named_month == 0 && cut.date.size() == 3 && cut.date[0] <= 31; }

}  // namespace

void Spelling::learn(std::string_view cell) {
  if (!decimal_mark && cell.find_first_of(".,") != std::string_view::npos) {
    const auto number = cut_number(cell);
    const auto mark = number ? proven_mark(*number) : std::nullopt;
    if (const auto value = mark ? value_of(*number, *mark) : std::nullopt) {
      decimal_mark = mark;
      has_stamps = *value > 1e9;
    }
    if (number && !mark) open_mark = cell[cell.find_first_of(".,")];
  } else if (!decimal_mark && !has_hundreds) {
    const auto number = cut_number(cell);
    has_hundreds = number && number->digits.size() == 3 && number->digits[0] != '0';
  }
  if (!day_first && cell.size() >= 6 && cell.find_first_of("/-") != std::string_view::npos) {
    const auto cut = cut_date(cell);
    if (cut && has_year_last(*cut) && (cut->date[0] > 12) != (cut->date[1] > 12)) day_first = cut->date[0] > 12;
  }
}

std::optional<Quantity> read_quantity(std::string_view cell, const Spelling& spelling) {
  if (cell.starts_with("0x")) {
    const auto bits = to_hex(cell);
    return bits ? std::optional(Quantity{static_cast<double>(*bits)}) : std::nullopt;
  }
  if (spelling.decimal_mark == '.') {
    if (const auto plain = to_double(cell)) return Quantity{*plain};
  }
  const auto number = cut_number(cell);
  if (!number) return std::nullopt;
  const auto mark = proven_mark(*number) ? proven_mark(*number) : spelling.decimal_mark;
  const auto value = value_of(*number, mark.value_or('.'));
  if (!value) return std::nullopt;
  return Quantity{*value, number->unit, !mark && number->digits.find_first_of(".,") != std::string::npos};
}

std::optional<Date> read_date(std::string_view cell, const Spelling& spelling) {
  const auto cut = cut_date(cell);
  if (!cut) return std::nullopt;
  const std::vector<int>& numbers = cut->date;
  std::array<int, 3> date{1970, 1, 1};
  bool ambiguous = false;
  if (cut->named_month != 0 && numbers.size() == 2) {
    const bool year_first = numbers[0] > 31;
    date = {numbers[year_first ? 0 : 1], cut->named_month, numbers[year_first ? 1 : 0]};
  } else if (has_year_last(*cut)) {
    const bool day_first = numbers[0] > 12 || (numbers[1] <= 12 && spelling.day_first.value_or(cut->dotted));
    date = {numbers[2], numbers[day_first ? 1 : 0], numbers[day_first ? 0 : 1]};
    ambiguous =
        !spelling.day_first && !cut->dotted && numbers[0] != numbers[1] && std::max(numbers[0], numbers[1]) <= 12;
  } else if (numbers.size() == 3) {
    date = {numbers[0], numbers[1], numbers[2]};
  } else if (!numbers.empty() || !cut->has_clock) {
    std::string_view stamp = trim(cell);
    const auto time = consume_time(stamp);
    return time ? std::optional(Date{*time}) : std::nullopt;
  }
  CivilTime civil = cut->civil;
  civil.year = date[0] < 100 ? 2000 + date[0] : date[0];
  civil.month = date[1];
  civil.day = date[2];
  const auto time = to_time(civil);
  return time ? std::optional(Date{*time, ambiguous}) : std::nullopt;
}

std::optional<Time> from_unix_time(double number) {
  if (!(number >= 0 && number < 1e20)) return std::nullopt;
  while (number >= 1e11) number /= 1000;
  return std::llround(number * kSecond);
}

}  // namespace faultline
