// Numbers and dates as spreadsheets of different countries write them.
#pragma once

#include <optional>
#include <string_view>

#include "base/time.h"

namespace faultline {

// What the cells of one column have shown of its habits.
struct Spelling {
  std::optional<char> decimal_mark;
  std::optional<bool> day_first;
  std::optional<char> open_mark;  // of a cell like "4.825"
  bool has_stamps = false;        // Unix time, which a spreadsheet may leave as text
  bool has_hundreds = false;      // a cell like "980"

  // Takes note if `cell` can be read in one way only. The first such cell decides.
  void learn(std::string_view cell);
};

struct Quantity {
  double value = 0;
  std::string_view unit;   // the text after the number: "MHz", "%"
  bool ambiguous = false;  // like "1,800", where the decimal mark is not known
};

// "310,5", "1,234.5", "1 234", "8.07E+13", "0x1f", "1410 MHz", "(12)".
[[nodiscard]] std::optional<Quantity> read_quantity(std::string_view cell, const Spelling& spelling);

struct Date {
  Time time = 0;
  bool ambiguous = false;  // like "03/10/2025", which was read month first
};

// A date with or without a time of day, or a time of day alone, which falls on the first day of 1970.
[[nodiscard]] std::optional<Date> read_date(std::string_view cell, const Spelling& spelling);

// Unix time, whose size tells whether it counts seconds, milliseconds, microseconds or nanoseconds.
[[nodiscard]] std::optional<Time> from_unix_time(double number);

}  // namespace faultline
