// The lines of text that is in memory, whichever way they end.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace faultline {

struct NumberedLine {
  std::string_view text;  // trimmed, and never empty
  std::int64_t number = 0;

  // Of "name : value".
  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] std::string_view value() const;
};

// Removes the first line and its end, which is "\n", "\r\n" or "\r", and gives the line.
std::string_view consume_line(std::string_view& text);

// Those that are not blank.
[[nodiscard]] std::vector<NumberedLine> numbered_lines(std::string_view text);
[[nodiscard]] std::string_view first_line(std::string_view text);

// A comment, or the fence around pasted text.
[[nodiscard]] bool is_remark(std::string_view line);

}  // namespace faultline
